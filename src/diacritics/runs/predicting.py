"""Predicting a test set in saved batches, so that a run can be killed, resumed and split into shards.

The batches are planned from the whole set. Whichever process takes one, its rows have the same neighbours, and so
the same rounding and the same answers.
"""

import json
import os
import re
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from diacritics.errors import InputError
from diacritics.systems import System
from diacritics.tasks.answers import Answer, plan_batches

_SECONDS_BETWEEN_REPORTS = 20


class Shard(NamedTuple):
    number: int = 0
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"(\d+)/(\d+)", text)
        if not match or int(match[1]) >= int(match[2]):
            raise InputError(f"a shard is NUMBER/TOTAL, counted from 0 as in 0/4 to 3/4, not {text!r}")
        return cls(int(match[1]), int(match[2]))


WHOLE = Shard()


class Progress:
    """The answers to `texts` so far. Each process appends to a file of its own in `folder`, a batch a line."""

    def __init__(self, folder: Path, texts: Sequence[str], batch_size: int) -> None:
        self._folder, self._texts, self._batch_size = folder, texts, batch_size

    def _batches(self) -> Iterator[dict[str, Any]]:
        for file in sorted(self._folder.glob("*.jsonl")):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError):  # a killed process leaves half a line
                    yield json.loads(line)

    def answers(self) -> dict[int, Answer]:
        return {row: Answer(*answer) for batch in self._batches() for row, *answer in batch["answers"]}

    def seconds(self) -> float:
        return round(sum(batch["seconds"] for batch in self._batches()), 2)

    def pending(self, shard: Shard = WHOLE) -> list[list[int]]:
        done = self.answers()
        batches = plan_batches(self._texts, self._batch_size)[shard.number :: shard.total]
        return [rows for batch in batches if (rows := [row for row in batch if row not in done])]

    def predict(self, system: System, batches: list[list[int]]) -> None:
        """Answer and save the batches. Rows that fail are left for the next attempt, and then raise an error."""
        self._folder.mkdir(parents=True, exist_ok=True)
        path, reported = self._folder / f"{uuid.uuid4().hex}.jsonl", time.monotonic()
        failures: list[str] = []
        for number, batch in enumerate(batches, 1):
            start = time.monotonic()
            answers = [[row, *answer] for row, answer in self._attempt(system, batch, failures)]
            line = json.dumps({"answers": answers, "seconds": time.monotonic() - start}, ensure_ascii=False)
            with path.open("a", encoding="utf-8") as stream:
                print(line, file=stream, flush=True)
                os.fsync(stream.fileno())
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                print(f"Predicted {number} of {len(batches)} batches", file=sys.stderr)
                reported = time.monotonic()
        if failures:
            raise InputError(f"{len(failures)} rows failed, and the same command will try them again: {failures[0]}")

    def _attempt(self, system: System, rows: list[int], failures: list[str]) -> list[tuple[int, Answer]]:
        """A batch that fails, most often for lack of memory, is tried again in halves."""
        try:
            return list(zip(rows, system.answer([self._texts[row] for row in rows]), strict=True))
        except Exception as error:
            if type(error) is InputError:  # it is not about these rows, as when an endpoint refuses the key
                raise
            reason = f"row {rows[0] + 1}: {type(error).__name__}: {error}"
        if len(rows) == 1:
            failures.append(reason)
            return []
        middle = len(rows) // 2
        return self._attempt(system, rows[:middle], failures) + self._attempt(system, rows[middle:], failures)
