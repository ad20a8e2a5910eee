"""How much of a test set a training corpus holds, and the corpus without it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from diacritics.arrays import Flags, Hashes, Integers, starts_of
from diacritics.data.benchmarks import Paragraph
from diacritics.data.files import create_text, replacing
from diacritics.data.overlap import PHRASE_WORDS, OverlapSearch, in_blocks
from diacritics.data.sources import TextSource
from diacritics.data.tables import GroupNames, Table, is_table
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.text.tokens import WORD

# What was found of a test paragraph, from the worst down. The first three are leaks.
VERDICTS = EXACT, MOSTLY, PARTLY, STOCK, CLEAN = "exact", "mostly", "partly", "stock_only", "clean"


@dataclass
class _Coverage:
    """For each word of the test set: whether a phrase covers it, and a training line that holds that phrase."""

    is_covered: Flags
    lines: Integers


class Audit:
    def __init__(self, sources: Sequence[TextSource], test: Sequence[Paragraph]) -> None:
        self._sources, self._test = sources, test
        self._search = OverlapSearch([paragraph.reference for paragraph in test])
        if not len(self._search.test.words):
            raise InputError("the test set has no Arabic text")
        self._first_lines = []
        for source in sources:
            self._first_lines.append(self._search.n_lines)
            for block in in_blocks(source.lines()):
                self._search.read(block)
        if not self._search.n_words:
            raise InputError("the training set has no Arabic text")
        found = self._search.matches()
        self.leaking_lines = found.leaking_lines()
        self._leaks = self._cover(found.phrases[~found.is_stock], found.lines[~found.is_stock])
        self._stock = self._cover(found.phrases[found.is_stock], found.lines[found.is_stock])

        hashed = self._search.test
        self.shares = np.bincount(hashed.lines, self._leaks.is_covered, len(test)) / hashed.lengths.clip(min=1)
        tests = [
            np.isin(hashed.whole_lines(), found.phrases[found.is_exact]),
            self.shares >= 0.5,
            self.shares > 0,
            np.bincount(hashed.lines, self._stock.is_covered, len(test)) > 0,
        ]
        self.verdicts: list[str] = np.select(tests, VERDICTS[:-1], CLEAN).tolist()

    def _cover(self, phrases: Hashes, lines: Integers) -> _Coverage:
        hashed = self._search.test
        known, first = np.unique(phrases, return_index=True)
        coverage = _Coverage(np.zeros(len(hashed.words), np.bool_), np.zeros(len(hashed.words), np.int64))

        def mark(words: Integers, hashes: Hashes) -> None:
            is_found = np.isin(hashes, known)
            coverage.is_covered[words[is_found]] = True
            coverage.lines[words[is_found]] = lines[first[known.searchsorted(hashes[is_found])]][:, None]

        for length, hashes, starts in self._search.test_phrases():
            mark(starts[:, None] + np.arange(length), hashes)
        mark(np.arange(len(hashed.words))[:, None], hashed.whole_lines()[hashed.lines])
        return coverage

    def to_dict(self, by: str | None, n_examples: int) -> dict[str, Any]:
        spelt = GroupNames()
        groups = [spelt[paragraph.fields.get(by or "", "")] for paragraph in self._test]
        by_source = Counter(self._place(line)[0] for line in self.leaking_lines.tolist())
        leaks = [row for row in np.argsort(-self.shares, kind="stable").tolist() if self.shares[row]]
        stock = [row for row, verdict in enumerate(self.verdicts) if verdict == STOCK]
        return {
            "training_lines": self._search.n_lines,
            "training_words": self._search.n_words,
            "leaking_lines": len(self.leaking_lines),
            "leaking_lines_by_source": dict(by_source.most_common()),
            "test": _tally(self.verdicts),
            "groups": {
                name: _tally([verdict for verdict, group in zip(self.verdicts, groups, strict=True) if group == name])
                for name in (dict.fromkeys(groups) if by else ())
            },
            "leaked_rows": sorted(row + 1 for row in leaks),
            "examples": [self._example(row, self._leaks) for row in leaks[:n_examples]],
            "stock_examples": [self._example(row, self._stock) for row in stock[:n_examples]],
        }

    def _place(self, line: int) -> tuple[str, int]:
        source = bisect_right(self._first_lines, line) - 1
        return self._sources[source].name, line - self._first_lines[source] + 1

    def _example(self, row: int, coverage: _Coverage) -> dict[str, Any]:
        lengths = self._search.test.lengths
        first = starts_of(lengths)[row]
        is_covered = np.append(coverage.is_covered[first : first + lengths[row]], False)
        start = int(is_covered.argmax())
        end = start + min(int(is_covered[start:].argmin()), 2 * PHRASE_WORDS)
        source, line = self._place(int(coverage.lines[first + start]))
        words = re.findall(WORD, self._test[row].reference)[start:end]
        return {"row": row + 1, "verdict": self.verdicts[row], "source": source, "line": line, "text": " ".join(words)}

    def write_clean(self, path: Path) -> None:
        """Copy the training text without its leaking lines: one source to a file, several to a folder."""
        leaks = set(self.leaking_lines.tolist())
        if len(self._sources) == 1 and path.suffix:
            return _copy_without(self._sources[0], leaks, 0, path)
        with replacing(path) as folder:
            for source, first in zip(self._sources, self._first_lines, strict=True):
                target = folder / (source.name if source.path else f"{source.name}.jsonl")
                if target.exists():
                    raise InputError(f"two training files are named {source.name}: pass their folders instead")
                _copy_without(source, leaks, first, target)


def _tally(verdicts: Sequence[str]) -> dict[str, int]:
    counts = {verdict: verdicts.count(verdict) for verdict in VERDICTS}
    return {"paragraphs": len(verdicts), "leaked": counts[EXACT] + counts[MOSTLY] + counts[PARTLY], **counts}


def _copy_without(source: TextSource, leaks: set[int], first: int, path: Path) -> None:
    if source.path and is_table(source.path) and is_table(path):
        table = Table(source.path, [source.column])
        rows = (row for line, (_, row) in enumerate(table.rows(), first) if line not in leaks)
        return write_table(path, table.columns, rows, verbatim=True)
    kept = (text for line, text in enumerate(source.lines(), first) if line not in leaks)
    if is_table(path):
        return write_table(path, [source.column or "output"], ([text] for text in kept), verbatim=True)
    with create_text(path) as stream:
        stream.writelines(text + "\n" for text in kept)
