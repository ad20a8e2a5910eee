"""A fine-tuning run on Modal."""

import os
from typing import Any

import modal

from diacritics.cloud.resources import announce, forwarded_variables, function_options, plain_errors, share_files
from diacritics.finetuning.scaling import launch, tag_of
from diacritics.finetuning.settings import RECIPES, read_settings


def train(recipe: str, processes: int = 1, variables: dict[str, str] | None = None) -> None:
    try:
        launch(recipe, processes, variables or {})
    finally:
        share_files()


class Launcher:
    def __init__(self, file: str, recipe: str, gpu: str, n_gpus: int) -> None:
        self._recipe, self._n_gpus = recipe, n_gpus
        self.app = modal.App(
            "diacritization-lora" if RECIPES[recipe].contract.method == "LoRA" else "diacritization-full"
        )
        # A day is Modal's longest timeout. Launching again resumes from the last checkpoint.
        self.function = self.app.function(**function_options(file, 24, f"{gpu}:{n_gpus}"))(train)
        self.entry_point = self.app.local_entrypoint(name="main")(self.main)

    def main(self, model: str = "", fraction: float = 0, tag: str = "", wait: bool = False) -> None:
        """Fine-tune and score, by default on a tenth of the data. The DIAC_* variables of this shell are passed on."""
        recipe, share = model or self._recipe, str(fraction or os.environ.get("DIAC_TRAIN_FRACTION") or 0.1)
        with plain_errors():
            os.environ["DIAC_TRAIN_FRACTION"] = share
            os.environ["DIAC_RUN_TAG"] = tag or read_settings(recipe, self._n_gpus).run_tag or tag_of(float(share))
            read_settings(recipe, self._n_gpus)  # a bad value should not cost a GPU
            if wait:
                self.function.remote(recipe, self._n_gpus, forwarded_variables())
            else:
                announce(self.app, self.function.spawn(recipe, self._n_gpus, forwarded_variables()))


def create_app(file: str, recipe: str, gpu: str, n_gpus: int) -> tuple[modal.App, Any, Any]:
    """The names that `modal run` looks for in a launcher's file."""
    launcher = Launcher(file, recipe, gpu, n_gpus)
    return launcher.app, launcher.function, launcher.entry_point
