"""Running a large tagger, and keeping it in a folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model, save_model

from diacritics.arrays import Flags, Floats, Integers, spread, starts_of
from diacritics.data.corpus import Form
from diacritics.data.files import reading
from diacritics.hub.backbone import Backbone
from diacritics.hub.large_network import LargeNetwork
from diacritics.tagger.features import extract_features
from diacritics.tagger.lexicon import Lexicon
from diacritics.tagger.tagger import LEXICON_FILE
from diacritics.tagger.windows import score_in_windows

_BACKBONE_FOLDER, _HEAD_FILE = "backbone", "head.safetensors"
_TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 8192}


class LargeTagger:
    wants_threads = False

    def __init__(self, lexicon: Lexicon, network: LargeNetwork) -> None:
        self.lexicon, self.network = lexicon, network

    @classmethod
    def load(cls, folder: Path, device: torch.device | None = None) -> "LargeTagger":
        network = LargeNetwork(Backbone.load(str(folder / _BACKBONE_FOLDER)))
        with reading(folder, Exception):  # safetensors' errors have no narrower base
            load_model(network.head, folder / _HEAD_FILE)
            lexicon = Lexicon.load(folder / LEXICON_FILE)
        return cls(lexicon, network.to(device or torch.device("cuda" if torch.cuda.is_available() else "cpu")))

    def save(self, folder: Path) -> None:
        self.network.backbone.save(folder / _BACKBONE_FOLDER)
        save_model(self.network.head, str(folder / _HEAD_FILE))
        self.lexicon.save(folder / LEXICON_FILE)

    @torch.no_grad()
    def score(self, forms: Sequence[Form], lines: Sequence[list[int]], wanted: Flags) -> Floats:
        network, features = self.network.eval(), extract_features(forms, self.lexicon)
        lengths = np.bincount(features.owners)

        def label(grid: Integers, places: Integers) -> Floats:
            inputs, sizes = network.inputs_of(forms, features, grid), lengths[grid].ravel()
            scores = network(inputs).cpu().numpy()
            owners, steps = spread(sizes[places])
            return scores[starts_of(sizes)[places][owners] + steps]

        return score_in_windows(lines, lengths * wanted, label, _TOKENS_AT_ONCE[network.head.offsets.device.type])
