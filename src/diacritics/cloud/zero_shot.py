"""A suite of zero-shot models on Modal."""

from dataclasses import asdict
from typing import Any

import modal

from diacritics.cli.output import print_records
from diacritics.cloud.resources import announce, function_options, plain_errors, share_files
from diacritics.errors import InputError
from diacritics.runs.predicting import Shard
from diacritics.runs.suites import SUITES, SuiteRun

# What a suite needs beyond Requirements.txt, by the study's account.
_PACKAGES = {
    "large_models": ("torch==2.6.0", "transformers==4.48.2", "einops", "tiktoken", "blobfile"),  # Moonlight's code
    "fanar": ("bitsandbytes>=0.44",),
}


def run_shard(number: int = 0, shards: int = 1, **options: Any) -> list[dict[str, Any]]:
    """Whichever shard finishes last sees the others' rows, and writes the results."""
    suite = SuiteRun(**options)
    runs, failures = suite.predict(Shard(number, shards))
    share_files()
    try:
        return suite.finish(runs, failures)
    finally:
        share_files()


class Launcher:
    def __init__(self, file: str, name: str) -> None:
        self._name, self.app = name, modal.App(f"diac-{name.replace('_', '-')}")
        options = function_options(file, SUITES[name].hours, "A100-80GB:1", _PACKAGES.get(name, ()))
        self.function = self.app.function(**options)(run_shard)
        self.entry_point = self.app.local_entrypoint(name="main")(self.main)

    def main(
        self,
        probe: int = 0,
        wait: bool = False,
        only: str = "",
        shards: int = 1,
        model: str = "",
        chosen_format: str = "",
        max_new_tokens: int = 0,
    ) -> None:
        """Benchmark this launcher's models on SadeedDiac-25. docs/zero-shot.md explains the options."""
        with plain_errors():
            suite = SuiteRun(
                name=self._name,
                probe=probe,
                only=only,
                model=model,
                prompt=chosen_format,
                max_new_tokens=max_new_tokens,
            )
            suite.choices()  # a misspelt option should not cost a GPU
            if shards < 1:
                raise InputError("--shards must be at least 1")
            arguments = asdict(suite) | {"shards": shards}
            if wait:
                results = list(self.function.map(range(shards), kwargs=arguments))
                print_records(max(results, key=len))
            elif shards == 1:
                announce(self.app, self.function.spawn(**arguments))
            else:  # in one call, because a detached app keeps only its last call alive
                self.function.spawn_map(range(shards), kwargs=arguments)
                announce(self.app)


def create_app(file: str, name: str) -> tuple[modal.App, Any, Any]:
    """The names that `modal run` looks for in a launcher's file."""
    launcher = Launcher(file, name)
    return launcher.app, launcher.function, launcher.entry_point
