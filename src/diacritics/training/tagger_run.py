"""Training a letter tagger, from a corpus to a model folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from diacritics.data.corpus import Corpus
from diacritics.runs.references import input_of
from diacritics.scoring.score import score
from diacritics.tagger.lexicon import Lexicon
from diacritics.tagger.tagger import LEXICON_FILE, describe_model, model_checksum
from diacritics.tasks.diacritics import Diacritizer, Options
from diacritics.training.batches import Batches
from diacritics.training.recipe import WINDOW, Recipe
from diacritics.training.run import TrainingRun
from diacritics.training.trainer import TaggerTrainer

if TYPE_CHECKING:
    from diacritics.training.large import LargeTrainer


class TaggerRun(TrainingRun):
    trainer: "TaggerTrainer | LargeTrainer"

    def __init__(
        self,
        corpus: Corpus,
        folder: Path,
        recipe: Recipe,
        base: Path | None,
        device: str,
        validation: dict[str, list[str]] | None = None,
    ) -> None:
        self._corpus, self._base_folder, self._validation = corpus, base, validation or {}
        self._base = describe_model(base) if base else {}
        words = sum(source.counts["words"] for source in corpus.sources)
        # A small corpus adds to what the base model knows. One of its own size replaces its lexicon.
        self._is_addition = words < self._base.get("words", 0) / 2
        self._words = words + self._base["words"] if self._is_addition else words
        super().__init__(folder, recipe, device, {"corpus": corpus.checksum(), "base": base and model_checksum(base)})
        if base and not recipe.encoder:
            self._take_over(base, self._base)

    def _completed(self, recipe: Recipe) -> Recipe:
        sizes = {source.name: len(source.tokens) for source in self._corpus.sources}
        return recipe.completed(sizes, is_warm=bool(self._base), is_addition=self._is_addition)

    def _new_trainer(self, device: torch.device) -> "TaggerTrainer | LargeTrainer":
        base = self._base_folder
        known = Lexicon.load(base / LEXICON_FILE) if base and self._is_addition else None
        batches = Batches(self._corpus, self.recipe, known)
        if not self.recipe.encoder:
            return TaggerTrainer(batches, self.recipe, base, device)
        from diacritics.training.large import LargeTrainer  # transformers is slow to import

        return LargeTrainer(batches, self.recipe, base, device)

    def _validate(self) -> dict[str, float]:
        diacritizer = Diacritizer(self.trainer.scorer())
        figures: dict[str, float] = {}
        for name, references in self._validation.items():
            predictions = diacritizer.mark_texts(list(map(input_of, references)), Options(threads=1))
            metrics = score(predictions, references, "spoken-marked-only").metrics()
            figures |= {f"DER {name}": metrics["DER_ce"], f"WER {name}": metrics["WER_ce"]}
        return figures

    def _describe(self) -> dict[str, Any]:
        return {
            "words": self._words,
            "tokens_trained": self._base.get("tokens_trained", 0) + self.trainer.step * self.recipe.windows * WINDOW,
            "sources": {source.name: source.counts["words"] for source in self._corpus.sources},
        }
