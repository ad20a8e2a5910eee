"""The embedded tagger's network.

The costly layers run once a word, not once a letter. The encoder reads each distinct word alone, so its results can
be cached; the labeller reads words in context and then labels their letters. Every convolution is written as one
matrix product over gathered neighbours, which both the optimiser and the int8 export rely on.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from diacritics.tagger.features import EVIDENCE_WIDTH, N_EDGE_LETTERS, N_HASHED, N_LETTERS, N_PLACES
from diacritics.text.marks import N_LABELS, UNKNOWN

# How fast each attention head's interest fades with distance, to the left and to the right.
_SLOPES = ((0.5, 2.0), (0.1, 1.0), (1.0, 0.25), (0.04, 0.08))


@dataclass(frozen=True, kw_only=True)
class Shape:
    hashed_rows: int = 131_071
    hashed_width: int = 48
    letter_width: int = 128
    edge_width: int = 48
    word_width: int = 192
    hidden_width: int = 320
    layers: str = "caccac"  # c: a convolution over three words; a: attention
    label_width: int = 160


def normalised(x: Tensor, width: int) -> Tensor:
    return functional.layer_norm(x, (width,))


def rows_at(table: Tensor, indices: Tensor) -> Tensor:
    return functional.embedding(indices, table)


def _rows_or_zeros(table: Tensor, indices: Tensor) -> Tensor:
    """Rows side by side; the index after the last row gives zeros."""
    return rows_at(torch.cat([table, table.new_zeros(1, table.shape[1])]), indices).flatten(1)


def starting_at_zero(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        width = shape.letter_width
        sizes = torch.tensor([N_LETTERS, UNKNOWN + 1, N_PLACES, N_PLACES])
        self.offsets = nn.Buffer(sizes.cumsum(0) - sizes, persistent=False)
        self.letters = nn.Embedding(int(sizes.sum()), width)
        nn.init.normal_(self.letters.weight, std=0.3)
        self.hashed = nn.Embedding(shape.hashed_rows, shape.hashed_width, padding_idx=0, sparse=True)
        nn.init.zeros_(self.hashed.weight)
        self.evidence = nn.Linear(EVIDENCE_WIDTH, width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(3))
        self.edge = nn.Linear(width, shape.edge_width)
        self.word_hidden = nn.Linear(N_EDGE_LETTERS * shape.edge_width + N_HASHED * shape.hashed_width, 256)
        self.word = nn.Linear(256, shape.word_width)
        self.word_direct = nn.Linear(N_HASHED * shape.hashed_width, shape.word_width, bias=False)
        self.word_to_letters = nn.Linear(shape.word_width, width)
        self.letter = nn.Linear(width, shape.label_width)
        self.prior = starting_at_zero(nn.Linear(width, N_LABELS))

    def forward(
        self, letters: Tensor, evidence: Tensor, neighbours: Tensor, owners: Tensor, edges: Tensor, hashes: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From `Features` to words [W, word_width], letters [L, label_width] and their scores out of context."""
        width = self.shape.letter_width

        def convolve(x: Tensor, layer: nn.Module) -> Tensor:
            return x + functional.relu(layer(_rows_or_zeros(normalised(x, width), neighbours)))

        x = self.letters(letters + self.offsets).sum(1) + self.evidence(evidence)
        x = convolve(convolve(x, self.convolutions[0]), self.convolutions[1])
        hashed = self.hashed(hashes % self.shape.hashed_rows).flatten(1)
        spelling = _rows_or_zeros(self.edge(normalised(x, width)), edges)
        words = self.word(functional.relu(self.word_hidden(torch.cat([spelling, hashed], 1))))
        words = normalised(words + self.word_direct(hashed), self.shape.word_width)
        x = normalised(convolve(x + rows_at(self.word_to_letters(words), owners), self.convolutions[2]), width)
        return words, self.letter(x), self.prior(x)


class Convolution(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.hidden = nn.Linear(3 * shape.word_width, shape.hidden_width)
        self.out = starting_at_zero(nn.Linear(shape.hidden_width, shape.word_width))

    def forward(self, x: Tensor, _bias: Tensor) -> Tensor:
        edge = x.new_zeros(x.shape[0], 1, x.shape[2])
        padded = torch.cat([edge, x, edge], 1)
        out: Tensor = self.out(functional.relu(self.hidden(torch.cat([padded[:, :-2], x, padded[:, 2:]], 2))))
        return out


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.head_width = shape.word_width // len(_SLOPES)
        self.query, self.key, self.value = (nn.Linear(shape.word_width, shape.word_width) for _ in range(3))
        self.out = starting_at_zero(nn.Linear(shape.word_width, shape.word_width))

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (
            layer(x).reshape(x.shape[0], -1, len(_SLOPES), self.head_width).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        weights = (query @ key.transpose(2, 3) * self.head_width**-0.5 + bias).softmax(-1)
        out: Tensor = self.out((weights @ value).transpose(1, 2).flatten(2))
        return out


class Context(nn.Module):
    """The layers that read words among their neighbours."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.slopes = nn.Buffer(torch.tensor(_SLOPES).T[:, :, None, None], persistent=False)
        self.layers = nn.ModuleList({"c": Convolution, "a": Attention}[kind](shape) for kind in shape.layers)

    def bias_of(self, segments: Tensor) -> Tensor:
        """What attention adds to its scores: it fades with distance, and stays inside a line."""
        places = torch.arange(segments.shape[1], device=segments.device).float()
        distance = places[:, None] - places
        fading = self.slopes[0] * functional.relu(distance) + self.slopes[1] * functional.relu(-distance)
        return torch.where((segments[:, :, None] == segments[:, None])[:, None], -fading, -50.0)


class Labeller(Context):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.slots = nn.Linear(shape.word_width, 2 * shape.label_width)
        self.hidden = nn.Linear(shape.label_width, shape.label_width)
        self.scores = starting_at_zero(nn.Linear(shape.label_width, N_LABELS))

    def forward(self, words: Tensor, segments: Tensor, letters: Tensor, priors: Tensor, slots: Tensor) -> Tensor:
        """From rows of words [B, T, word_width] and N of their letters to those letters' scores [N, N_LABELS]."""
        bias = self.bias_of(segments)
        for layer in self.layers:
            words = words + layer(normalised(words, self.shape.word_width), bias)
        context = self.slots(normalised(words, self.shape.word_width)).reshape(-1, self.shape.label_width)
        x = functional.relu(letters + rows_at(context, slots))
        scores: Tensor = self.scores(x + functional.relu(self.hidden(x))) + priors
        return scores


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.encoder = Encoder(shape)
        self.labeller = Labeller(shape)

    def forward(self, features: list[Tensor], tokens: Tensor, segments: Tensor, rows: Tensor, slots: Tensor) -> Tensor:
        words, letters, priors = self.encoder(*features)
        scores: Tensor = self.labeller(
            rows_at(words, tokens), segments, rows_at(letters, rows), rows_at(priors, rows), slots
        )
        return scores

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(scores, labels, reduction="sum")
