"""The rows that a fine-tuning run learns from and is tested on."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diacritics.data.overlap import OverlapSearch, in_blocks
from diacritics.data.sources import TextSource, find_sources, read_hub_splits
from diacritics.errors import InputError
from diacritics.finetuning.settings import Settings
from diacritics.runs.references import input_of
from diacritics.text.marks import count_vowels

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 2485  # the latter is the size of Sadeed_Tashkeela's test split


@dataclass(frozen=True)
class Splits:
    train: list[str]
    test: list[str]
    counts: dict[str, int]

    def checksum(self) -> str:
        digest = hashlib.sha256()
        for row in self.train:
            digest.update(row.encode() + b"\0")
        return digest.hexdigest()[:12]


def shuffled(rows: Sequence[str], seed: int) -> list[str]:
    """The order of `datasets.Dataset.shuffle`."""
    return [rows[place] for place in np.random.default_rng(seed).permutation(len(rows))]


def nested_subset(count: int, fraction: float, size: int | None, seed: int) -> list[int]:
    """The study's subset of `count` raw rows. Each is the start of one shuffle, so a smaller lies inside a larger."""
    if fraction == 1 and not size:
        return list(range(count))
    return (
        np.random.default_rng(seed)
        .permutation(count)[: max(1, int(count * fraction)) if fraction < 1 else size]
        .tolist()
    )


def load_splits(settings: Settings, benchmark: Sequence[str], seed: int) -> Splits:
    """Blank rows and overlaps go after the subset is drawn, so that it is still the study's subset less those."""
    train, test = _read(settings)
    test = list(filter(str.strip, test))
    if not test:
        train, test = _hold_out(list(filter(str.strip, train)), seed)
    subset = nested_subset(len(train), settings.train_fraction, settings.train_size, seed)
    filled = [row for row in subset if train[row].strip()]
    leaks = _leaking_rows(train, benchmark)
    overlaps = sum(row in leaks for row in filled)
    kept = [train[row] for row in filled if settings.keep_overlaps or row not in leaks]
    if not kept:
        raise InputError(
            f"no training row is left of {settings.train_data}: {len(test)} are held out as the test split, "
            f"and {overlaps} overlap the benchmark"
        )
    sample = " ".join(kept[:1000])
    if count_vowels(sample) < len(sample.split()) / 2:
        raise InputError(f"{settings.train_data} has almost no marks: DIAC_TRAIN_DATA must be marked Arabic text")
    counts = {
        "drawn_rows": len(subset),
        "blank_rows": len(subset) - len(filled),
        "benchmark_overlaps": overlaps,
        "benchmark_overlaps_removed": len(filled) - len(kept),
    }
    return Splits(kept, test, counts)


def _read(settings: Settings) -> tuple[list[str], list[str]]:
    """The raw training rows, and the test split if the data has one."""
    sources = find_sources([settings.train_data], settings.train_column)
    if not sources[0].path:
        splits = read_hub_splits(settings.train_data, settings.train_column)
        return list(splits["train"]), list(splits.get("test", ()))

    def named(split: str) -> list[TextSource]:
        return [source for source in sources if Path(source.name).name.lower().startswith(split)]

    def rows(chosen: Iterable[TextSource]) -> list[str]:
        return [line for source in chosen for line in source.lines()]

    # A copy of a Hub data set has files such as train-00000-of-00003.parquet.
    return (rows(named("train")), rows(named("test"))) if named("train") and named("test") else (rows(sources), [])


def _hold_out(rows: list[str], seed: int) -> tuple[list[str], list[str]]:
    """No copy of a test row stays in the training rows."""
    size = min(max(int(len(rows) * _HELD_OUT_SHARE), 1), _MOST_HELD_OUT)
    test = {input_of(row): row for row in shuffled(rows, seed + 1)[:size]}
    return [row for row in rows if input_of(row) not in test], list(test.values())


def _leaking_rows(rows: list[str], benchmark: Sequence[str]) -> set[int]:
    """Searched in all rows, since what counts as a stock formula must not depend on the subset."""
    search = OverlapSearch(benchmark)
    for block in in_blocks(rows):
        search.read(block)
    return set(search.matches().leaking_lines().tolist())
