"""Training the large tagger, alone or under torchrun, and averaging the models of several seeds."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from diacritics.data.corpus import Corpus
from diacritics.data.files import replacing, write_json
from diacritics.errors import InputError
from diacritics.hub.backbone import Backbone
from diacritics.hub.large_network import LargeNetwork
from diacritics.hub.large_tagger import LargeTagger
from diacritics.tagger.tagger import MANIFEST, describe_model, model_checksum
from diacritics.text.marks import UNKNOWN
from diacritics.training.batches import Batches
from diacritics.training.pretrained import NEW_LAYER_RATE, PretrainedTrainer
from diacritics.training.recipe import Recipe


class LargeTrainer(PretrainedTrainer):
    def __init__(self, batches: Batches, recipe: Recipe, base: Path | None, device: torch.device) -> None:
        self.network = LargeTagger.load(base, device).network if base else LargeNetwork(Backbone.load(recipe.encoder))
        self._batches, backbone = batches, self.network.backbone
        if recipe.prune_vocabulary:
            backbone.prune(_word_counts(batches.corpus), recipe.most_subwords)
        backbone.freeze(recipe.frozen_layers)
        super().__init__([(backbone, 1), (self.network.head, NEW_LAYER_RATE)], self.network, recipe, device)

    def _draw(self, number: int, size: int) -> Any:
        return self._batches.draw(number, size)

    def _loss(self, batch: Any) -> Tensor:
        forms, features, grid, targets = batch
        inputs, labels = self.network.inputs_of(forms, features, grid), torch.as_tensor(targets)
        loss = self._wrapped(inputs, labels.to(self._device), self._in_bfloat16)
        return loss / (labels != UNKNOWN).sum().clamp(min=1)

    def scorer(self) -> LargeTagger:
        return LargeTagger(self._batches.lexicon, self.network)

    def export(self, folder: Path) -> dict[str, Any]:
        self.scorer().save(folder)
        return {"size": "large"}


def _word_counts(corpus: Corpus) -> Counter[str]:
    counts: Counter[str] = Counter()
    totals = sum(np.bincount(source.tokens, minlength=len(corpus.forms)) for source in corpus.sources)
    for form, count in zip(corpus.forms, np.asarray(totals).tolist(), strict=True):
        counts[form.text] += count
    return counts


@torch.no_grad()
def average_models(folders: Sequence[Path], output: Path) -> None:
    """The mean of the weights of runs that differ only in their seed."""
    manifests = [describe_model(folder) for folder in folders]
    if others := [folder for folder, own in zip(folders, manifests, strict=True) if own["size"] != "large"]:
        raise InputError(f"{others[0]} is no large tagger")
    starts = {(own["recipe"]["base"], own["recipe"]["corpus"]) for own in manifests}
    if len(folders) < 2 or len(starts) > 1 or not manifests[0]["recipe"]["base"]:
        raise InputError("averaging needs two or more models that were trained on one corpus with the same --init")
    prunings = {
        (bool(own["recipe"].get("prune_vocabulary")), own["recipe"].get("most_subwords", 0)) for own in manifests
    }
    if len(prunings) > 1:
        raise InputError("the models' vocabularies were pruned in different ways, so they cannot be averaged")
    mean = LargeTagger.load(folders[0], torch.device("cpu"))
    for count, folder in enumerate(folders[1:], 2):
        network = LargeTagger.load(folder, torch.device("cpu")).network
        for weight, other in zip(mean.network.parameters(), network.parameters(), strict=True):
            weight.lerp_(other, 1 / count)
    with replacing(output) as staging:
        staging.mkdir()
        mean.save(staging)
        write_json(staging / MANIFEST, manifests[0] | {"average_of": list(map(model_checksum, folders))})
