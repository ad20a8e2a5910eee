"""Micro-batches, as a pure function of the seed, the step and the rank.

A step's rows are a plain random draw, the same at any world size. Only within the step are they sorted by length, so
there is little padding and the update is unchanged.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from diacritics.finetuning.contract import Contract
from diacritics.hub.prompts import Prompter
from diacritics.runs.references import input_of

IGNORED = -100


class Example(NamedTuple):
    tokens: list[int]
    n_prompt: int
    key: int = 0  # seeds its dropout


class Encoder:
    def __init__(self, prompter: Prompter, tokenizer: Any, max_length: int) -> None:
        self._prompter, self._tokenizer, self._max_length = prompter, tokenizer, max_length

    def encode(self, references: Sequence[str]) -> list[Example]:
        """The prompt and the answer are tokenised apart, as they are when the model answers."""
        prompts = self._prompter.encode(list(map(input_of, references)))
        answers = self._tokenizer([text.strip() for text in references], add_special_tokens=False, verbose=False)
        return [
            Example([*prompt, *answer, self._tokenizer.eos_token_id][: self._max_length], len(prompt))
            for prompt, answer in zip(prompts, answers["input_ids"], strict=True)
        ]

    def with_room_for_an_answer(self, references: Sequence[str]) -> list[str]:
        # No token is shorter than a byte, so most rows need not be tokenised to know.
        room = self._max_length - len(self._prompter.render("").encode()) - 2
        return [
            text
            for text in references
            if len(text.encode()) < room
            or len((bare := input_of(text)).encode()) < room
            or len(self._prompter.encode([bare])[0]) < self._max_length
        ]

    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        """Padding is on the right, where causal attention never looks, so no mask is needed."""
        width = max(len(example.tokens) for example in examples)
        tokens = torch.full((len(examples), width), self._tokenizer.pad_token_id)
        labels = torch.full_like(tokens, IGNORED)
        for row, (own, n_prompt, _) in enumerate(examples):
            tokens[row, : len(own)] = torch.tensor(own)
            labels[row, n_prompt : len(own)] = tokens[row, n_prompt : len(own)]
        return {"input_ids": tokens, "labels": labels, "keys": torch.tensor([example.key for example in examples])}


class MicroBatches(torch.utils.data.Dataset[dict[str, Any]]):
    """One rank's micro-batches for the whole run, `accumulation` to a step."""

    def __init__(
        self, rows: list[str], encoder: Encoder, contract: Contract, micro_batch: int, rank: int, world_size: int
    ) -> None:
        self._rows, self._encoder, self._contract = rows, encoder, contract
        self._rank, self._world_size = rank, world_size
        self.accumulation = -(-contract.effective_batch // (world_size * micro_batch))
        self.step_size, self.steps_per_epoch = contract.effective_batch, -(-len(rows) // contract.effective_batch)
        self._order, self._examples = lru_cache(1)(self._shuffle), lru_cache(1)(self._draw)

    def __len__(self) -> int:
        return self._contract.steps(len(self._rows)) * self.accumulation

    def _shuffle(self, epoch: int) -> np.ndarray:
        return np.random.default_rng([self._contract.seed, epoch]).permutation(len(self._rows))

    def _draw(self, step: int) -> list[Example]:
        (epoch, turn), size = divmod(step, self.steps_per_epoch), self._contract.effective_batch
        examples = self._encoder.encode(
            [self._rows[row] for row in self._order(epoch)[turn * size : (turn + 1) * size]]
        )
        keys = np.random.default_rng([self._contract.seed, epoch, turn]).integers(2**31, size=len(examples)).tolist()
        keyed = [example._replace(key=key) for example, key in zip(examples, keys, strict=True)]
        return sorted(keyed, key=lambda example: -len(example.tokens))

    def __getitem__(self, number: int) -> dict[str, Any]:
        step, turn = divmod(number, self.accumulation)
        examples = self._examples(step)
        # Ranks take their turns back and forth, so that the same one does not always get the longest rows.
        seat = self._rank if turn % 2 == 0 else self._world_size - 1 - self._rank
        places = np.array_split(np.arange(len(examples)), self.accumulation * self._world_size)
        own = [examples[place] for place in places[turn * self._world_size + seat]]
        # An epoch's last step may leave a rank no rows, and it must still take part in the exchange of gradients.
        batch = self._encoder.collate(own or [Example(examples[-1].tokens[:2], 2)])
        return batch | {"step_answer_tokens": sum(len(example.tokens) - example.n_prompt for example in examples)}
