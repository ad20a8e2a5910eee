"""The embedded editor's network: the tagger's layers over words, with heads for marks, joins and edits.

An edit is not a class of its own. The encoder turns each of a word's candidates into a vector, from the kind of edit,
its result and how common that is; the labeller scores those vectors against the word's context.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from diacritics.editor.candidates import N_CHOICES, N_OPERATIONS
from diacritics.editor.editor import CHOICES, JOINS, MARKS, N_GAP_SCORES
from diacritics.editor.features import N_CHOICE_FIGURES, N_EDGE_LETTERS, N_HASHED, N_WORD_FIGURES
from diacritics.editor.spellings import SKELETON
from diacritics.training.network import Context, Shape, normalised, rows_at, starting_at_zero

_LETTER_WIDTH = 16
_NO_CHOICE = -30.0


@dataclass(frozen=True, kw_only=True)
class EditorShape(Shape):
    hashed_rows: int = 163_841
    letter_width: int = 96  # of the layer that reads a candidate
    word_width: int = 160
    hidden_width: int = 288
    layers: str = "cacacac"
    label_width: int = 48  # of a candidate's vector


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.hashed = nn.Embedding(shape.hashed_rows, shape.hashed_width, padding_idx=0, sparse=True)
        nn.init.zeros_(self.hashed.weight)
        self.letters = nn.Embedding(len(SKELETON), _LETTER_WIDTH)
        self.letters_of_edits = nn.Embedding(N_OPERATIONS, shape.letter_width)
        nn.init.normal_(self.letters.weight, std=0.5)
        nn.init.normal_(self.letters_of_edits.weight, std=0.1)
        edges, hashed = N_EDGE_LETTERS * _LETTER_WIDTH, N_HASHED * shape.hashed_width
        self.evidence = nn.Linear(N_WORD_FIGURES, 320)
        self.word_hidden = nn.Linear(edges + hashed, 320)
        self.word = nn.Linear(320, shape.word_width)
        self.word_direct = nn.Linear(hashed, shape.word_width, bias=False)
        self.evidence_of_edits = nn.Linear(N_CHOICE_FIGURES, shape.letter_width)
        self.word_to_edits = nn.Linear(shape.word_width, shape.letter_width)
        self.edit_hidden = nn.Linear(edges + shape.hashed_width, shape.letter_width)
        self.edit = nn.Linear(shape.letter_width, shape.label_width - 1)
        self.prior = starting_at_zero(nn.Linear(shape.letter_width, 1))
        self.no_edit = nn.Buffer(torch.tensor([[0.0] * (shape.label_width - 1) + [_NO_CHOICE]]), persistent=False)

    def forward(
        self,
        edges: Tensor,
        hashes: Tensor,
        figures: Tensor,
        slots: Tensor,
        owners: Tensor,
        operations: Tensor,
        choice_edges: Tensor,
        choice_hashes: Tensor,
        choice_figures: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """From `Features` to words [W, word_width] and their candidates [W, N_CHOICES * label_width]."""
        hashed = self.hashed(hashes % self.shape.hashed_rows).flatten(1)
        x = self.word_hidden(torch.cat([self.letters(edges).flatten(1), hashed], 1)) + self.evidence(figures)
        words = normalised(self.word(functional.relu(x)) + self.word_direct(hashed), self.shape.word_width)

        results = [self.letters(choice_edges).flatten(1), self.hashed(choice_hashes % self.shape.hashed_rows)]
        x = self.edit_hidden(torch.cat(results, 1)) + self.evidence_of_edits(choice_figures)
        x = functional.relu(x + self.letters_of_edits(operations) + rows_at(self.word_to_edits(words), owners))
        edits = torch.cat([self.edit(x), self.prior(x)], 1).float()
        return words, rows_at(torch.cat([edits, self.no_edit]), slots).flatten(1)


class Labeller(Context):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.joined = nn.Parameter(torch.randn(shape.word_width) * 0.3)
        self.scores = starting_at_zero(nn.Linear(shape.word_width, N_GAP_SCORES + shape.label_width - 1))

    def forward(self, words: Tensor, segments: Tensor, joined: Tensor, edits: Tensor, places: Tensor) -> Tensor:
        """From rows of words [B, T, word_width] to the scores of the N at `places`, whose candidates are `edits`."""
        width, bias = self.shape.word_width, self.bias_of(segments)
        x, in_line = words + joined[:, :, None] * self.joined, (1 - segments % 2)[:, :, None].to(words.dtype)
        for layer in self.layers:
            x = x + layer(normalised(x, width), bias) * in_line  # nothing crosses the end of a line
        scores = self.scores(rows_at(normalised(x, width).reshape(-1, width), places)).float()
        edits = edits.reshape(-1, N_CHOICES, self.shape.label_width)
        fits = (edits[:, :, :-1] * scores[:, None, N_GAP_SCORES:]).sum(2) + edits[:, :, -1]
        return torch.cat([scores[:, :N_GAP_SCORES], fits], 1)


class EditorNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.encoder = Encoder(shape)
        self.labeller = Labeller(shape)

    def forward(
        self, features: list[Tensor], tokens: Tensor, segments: Tensor, joined: Tensor, places: Tensor
    ) -> Tensor:
        words, edits = self.encoder(*features)
        own_edits = rows_at(edits, tokens.flatten()[places])
        scores: Tensor = self.labeller(rows_at(words, tokens), segments, joined, own_edits, places)
        return scores

    @staticmethod
    def loss(scores: Tensor, labels: Tensor) -> Tensor:
        """Scaled to be about as large for one error as the tagger's is, which the optimiser's constants assume."""
        parts = zip((MARKS, JOINS, CHOICES), labels.T, strict=True)
        losses = [functional.cross_entropy(scores[:, columns], own, reduction="sum") for columns, own in parts]
        return torch.stack(losses).sum() / 4
