"""The large tagger's network, after Tashkeel-v3: pretrained subwords mapped onto letters, a BiLSTM and a CRF."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from diacritics.arrays import Integers
from diacritics.data.corpus import Form
from diacritics.hub.backbone import Backbone
from diacritics.hub.crf import CRF
from diacritics.tagger.features import EVIDENCE_WIDTH, N_LETTERS, N_PLACES, Features
from diacritics.tagger.windows import letters_of
from diacritics.text.affixes import between_clitics
from diacritics.text.marks import N_LABELS, UNKNOWN

_WIDTH, _DROPOUT = 256, 0.1
_LINE_END = "|"
_N_SEGMENTS = 3  # particles, the stem, a pronoun


class Inputs(NamedTuple):
    """Windows of tokens, and their L letters end to end. A token that is no word counts as one letter."""

    ids: Tensor  # [windows, subwords]
    mask: Tensor
    subwords: Tensor  # [L]: places in the flattened `ids`
    letters: Tensor  # [L, 6]: as in `Features`, then the letter's segment and its place in its subword
    evidence: Tensor  # [L, EVIDENCE_WIDTH]
    lengths: Tensor  # of every token
    window_lengths: Tensor


class Head(nn.Module):
    def __init__(self, backbone_width: int) -> None:
        super().__init__()
        sizes = torch.tensor([N_LETTERS, UNKNOWN + 1, N_PLACES, N_PLACES, _N_SEGMENTS, N_PLACES])
        self.offsets = nn.Buffer(sizes.cumsum(0) - sizes, persistent=False)
        self.letters = nn.Embedding(int(sizes.sum()), _WIDTH)
        nn.init.normal_(self.letters.weight, std=0.2)
        self.evidence = nn.Linear(EVIDENCE_WIDTH, _WIDTH)
        self.subword = nn.Sequential(nn.LayerNorm(backbone_width), nn.Linear(backbone_width, _WIDTH))
        self.lstm = nn.LSTM(2 * _WIDTH, _WIDTH, 2, dropout=_DROPOUT, bidirectional=True)
        self.residual = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.stem, self.ending = (
            nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(2 * _WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, N_LABELS))
            for _ in range(2)
        )
        self.crf = CRF()

    def forward(self, states: Tensor, inputs: Inputs) -> Tensor:
        own = self.letters(inputs.letters + self.offsets).sum(1) + self.evidence(inputs.evidence)
        x = torch.cat([self.subword(states.flatten(0, 1))[inputs.subwords], own], 1)
        windows = rnn.pack_sequence(list(x.split(inputs.window_lengths.tolist())), enforce_sorted=False)
        x = torch.cat(rnn.unpack_sequence(self.lstm(windows)[0])) + self.residual(x)
        is_last = inputs.letters[:, 3:4] == 0
        return torch.where(is_last, self.ending(x), self.stem(x))


class LargeNetwork(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.head = backbone, Head(backbone.width)

    def forward(self, inputs: Inputs, labels: Tensor | None = None, in_bfloat16: bool = False) -> Tensor:
        """The summed loss or, without labels, each letter's scores. The small head always runs in float32."""
        with torch.autocast(inputs.ids.device.type, torch.bfloat16, enabled=in_bfloat16):
            states = self.backbone(inputs.ids, inputs.mask)
        scores, crf = self.head(states.float(), inputs), self.head.crf
        return crf.best_scores(scores, inputs.lengths) if labels is None else crf.loss(scores, inputs.lengths, labels)

    def inputs_of(self, forms: Sequence[Form], features: Features, grid: Integers) -> Inputs:
        """For rows of places in `forms`."""
        lengths = np.bincount(features.owners)
        rows, _ = letters_of(grid, np.arange(grid.size), lengths)
        texts = [form.text or _LINE_END for form in forms]
        ids, mask, subwords, steps = self.backbone.tokenise(
            [" ".join(texts[token] for token in row) for row in grid.tolist()],
            [_letter_offsets(row, texts, lengths) for row in grid],
        )
        spans = np.array([between_clitics(form.text) for form in forms])[features.owners]
        places = np.arange(len(spans)) - np.searchsorted(features.owners, features.owners)
        segments = (places[:, None] >= spans).sum(1)
        letters = np.column_stack([features.letters[rows], segments[rows], np.minimum(steps, N_PLACES - 1)])
        arrays: Any = ids, mask, subwords, letters, features.evidence[rows], lengths[grid].ravel(), lengths[grid].sum(1)
        return Inputs(*(torch.as_tensor(array, device=self.head.offsets.device) for array in arrays))


def _letter_offsets(row: Integers, texts: list[str], lengths: Integers) -> Integers:
    """Where each letter stands in the row's text."""
    extra = np.array([len(texts[token]) + 1 for token in row.tolist()]) - lengths[row]
    return np.arange(lengths[row].sum()) + (extra.cumsum() - extra).repeat(lengths[row])
