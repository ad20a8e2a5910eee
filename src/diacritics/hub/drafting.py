"""Greedy decoding that verifies many drafted tokens in one pass.

transformers' assisted generation takes one row at a time. Sliding-window and recurrent layers cannot skip a cache's
rejected tokens, so here all rows share one position: the cache is rolled back to the slowest row's, and a row that is
ahead feeds again what it already knows. Each pass still finds the next disagreement of every row within its reach.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from diacritics.hub.draft import Draft
from diacritics.hub.writers import Writer

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_MEMORY = 0.99  # how slowly the rate of agreement forgets
_MOST_RECORDED_BYTES = 2 << 30
# Rough costs in seconds, of which only the ratios matter. They are not measured, so that runs repeat exactly.
_PER_LAYER, _PER_WEIGHT_READ, _PER_WEIGHT_AND_TOKEN = 4e-4, 3e-10, 2.5e-11
_TOKENS_THAT_DOUBLE_A_PASS_ON_A_GPU = 256


class Row(NamedTuple):
    writer: Writer
    draft: Draft


class _Pace:
    """Chooses how many tokens a row feeds in a pass: one, and so no draft, for a model that rarely agrees."""

    def __init__(self, model: Any) -> None:
        self._agreed, self._compared = 1.0, 2.0
        config, weights = model.config.get_text_config(), _count_weights(model)
        fixed = config.num_hidden_layers * _PER_LAYER + weights * _PER_WEIGHT_READ
        on_cpu = fixed / (max(weights, 1) * _PER_WEIGHT_AND_TOKEN)
        self._tokens_that_double = on_cpu if model.device.type == "cpu" else _TOKENS_THAT_DOUBLE_A_PASS_ON_A_GPU

    def record(self, has_agreed: bool) -> None:
        self._agreed, self._compared = self._agreed * _MEMORY + has_agreed, self._compared * _MEMORY + 1

    def width(self, rows: int, most: int) -> int:
        rate = min(self._agreed / self._compared, 0.999)
        widths = [width for width in _WIDTHS if width <= most] or [1]
        # The slowest row sets the pace, so in a batch a narrow pass gains only where all rows agree.
        return max(widths, key=lambda w: _expected(rate, w, rows) / (self._tokens_that_double + rows * w))


def _expected(rate: float, width: int, rows: int) -> float:
    """Tokens gained in a pass: between what one row gains, and what all rows gain together."""
    alone, together = ((1 - chance**width) / (1 - chance) for chance in (rate, rate**rows))
    return together + rate**4 * (alone - together)


def _count_weights(model: Any) -> int:
    """The weights that every token is multiplied by."""
    parts = [*model.get_decoder().modules(), model.get_output_embeddings()]
    weights = (getattr(part, "weight", None) for part in parts if not isinstance(part, torch.nn.Embedding))
    return sum(weight.numel() for weight in weights if weight is not None)


def write_with_drafts(model: Any, cache: Any, prompts: Tensor, mask: Tensor, rows: list[Row]) -> None:
    """Run the writers to their ends. `prompts` are padded on the left, and `cache` is empty."""
    pace, done = _Pace(model), 0  # the cache holds `done` tokens of each answer
    scores = _score(model, cache, prompts, mask, 1)
    for row, own, best in zip(rows, scores, scores.argmax(2).tolist(), strict=True):
        _verify(row, [], own, best, pace)
    while going := [number for number, row in enumerate(rows) if row.writer.room]:
        if len(going) < len(rows):
            rows, mask = [rows[number] for number in going], mask[going]
            cache.reorder_cache(torch.tensor(going))
        width = pace.width(len(rows), _MOST_RECORDED_BYTES // (_recurrent_bytes(cache) or 1))
        known = [row.writer.tokens[done : done + width + 1] for row in rows]
        guesses = [row.draft.guess(width - len(own)) for row, own in zip(rows, known, strict=True)]
        fed = [(own + guess)[:width] for own, guess in zip(known, guesses, strict=True)]
        width = max(map(len, fed))
        tokens = torch.tensor([own + own[-1:] * (width - len(own)) for own in fed], device=mask.device)

        cache.activate_past_recording(recurrent_states_to_keep=width)
        scores = _score(model, cache, tokens, pad(mask, (0, done + width), value=1), width)
        for row, old, guess, own, best in zip(rows, known, guesses, scores, scores.argmax(2).tolist(), strict=True):
            _verify(row, guess, own[len(old) - 1 :], best[len(old) - 1 :], pace)
        kept = min([width, *(len(row.writer.tokens) - 1 - done for row in rows if row.writer.room)])
        cache.crop(kept - width)
        done += kept


def _score(model: Any, cache: Any, tokens: Tensor, mask: Tensor, count: int) -> Tensor:
    """Scores after the last `count` tokens. A rejected draft may have run past the model's last position."""
    last = getattr(model.config.get_text_config(), "max_position_embeddings", 1 << 30) - 1
    positions = (mask.cumsum(1)[:, -tokens.shape[1] :] - 1).clamp(0, last)
    return model(
        input_ids=tokens, attention_mask=mask, position_ids=positions, cache=cache, use_cache=True, logits_to_keep=count
    ).logits


def _verify(row: Row, guess: list[int], scores: Tensor, best: list[int], pace: _Pace) -> None:
    """Write tokens for as long as the guess, which the scores presume, proves right."""
    for place, own_best in enumerate(best):
        fed = guess[place : place + 1]
        expected = fed or row.draft.guess(1)  # comparing is free, and shows when drafting would pay again
        token = row.writer.write(own_best, scores[place])
        row.draft.follow(token)
        pace.record(expected == [token])
        if fed != [token] or not row.writer.room:
            return


def _recurrent_bytes(cache: Any) -> int:
    """To be rolled back, a recurrent layer keeps its whole state after every token."""
    states = (state for layer in cache.layers for state in getattr(layer, "recurrent_states", {}).values())
    return sum(state.nbytes for state in states if state is not None)
