"""What the runs of the embedded editor and of Naqta's and Tashih's recipes share."""

from pathlib import Path
from typing import Any

from diacritics.tagger.tagger import model_checksum
from diacritics.training.editing.material import Material
from diacritics.training.recipe import Recipe
from diacritics.training.run import TrainingRun


class MaterialRun(TrainingRun):
    def __init__(self, material: Material, folder: Path, recipe: Recipe, base: Path | None, device: str) -> None:
        self._material, self._base_folder = material, base
        super().__init__(folder, recipe, device, {"corpus": material.checksum(), "base": base and model_checksum(base)})

    def _describe(self) -> dict[str, Any]:
        self._material.prose.write_held_out(self._folder / "held-out")
        return self._material.describe()
