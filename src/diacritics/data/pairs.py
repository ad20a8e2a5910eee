"""Texts with their corrections."""

import re
from collections.abc import Iterable
from pathlib import Path

from diacritics.data.files import read_lines, suffix_of
from diacritics.data.tables import REFERENCE_NAMES, Cells, Table, is_table, plain_name
from diacritics.errors import InputError
from diacritics.text.tokens import WORD

SOURCE_NAMES = ("source", "src", "input", "original", "raw", "incorrect", "text", "النص", "الأصل", "الخطأ")
CORRECTION_NAMES = ("correction", "corrected", "correct", "tgt", *REFERENCE_NAMES, "التصحيح", "الصواب")

_NAMES = (*SOURCE_NAMES, *CORRECTION_NAMES)
_HEAD_LINES = 50


def read_pairs(path: Path, column: str | None = None) -> list[tuple[str, str]]:
    """Each row's source and correction, which `column` may name. Empty rows are left out.

    Without a header there are two columns, and between tabs a quotation mark is plain text.
    """
    if not is_table(path) or suffix_of(path) == ".tsv":
        rows = [line.split("\t") for line in read_lines(path)]
        cells = {plain_name(cell.strip('"')) for row in rows[:_HEAD_LINES] for cell in row}
        if not column and not cells & set(_NAMES) and (not is_table(path) or max(map(len, rows), default=0) > 1):
            return _pairs(path, enumerate(rows, 1))
    table = Table(path, [column], _NAMES)
    source, correction = table.find(SOURCE_NAMES), table.require(column) if column else table.find(CORRECTION_NAMES)
    first = []
    if source is None and table.has_header and all(re.search(WORD, name) for name in table.columns):
        first = [(table.first_number - 1, table.columns)] if correction is None or str(column).isdecimal() else []
    if len(table.columns) == 2:
        correction = (0 if source == 1 else 1) if correction is None else correction
        source = 1 - correction
    if source is None or correction is None:
        columns = ", ".join(name[:30] for name in table.columns)
        raise InputError(f"{path} needs a column named source and one named correction; it has: {columns}")
    return _pairs(path, ((number, [row[source], row[correction]]) for number, row in [*first, *table.rows()]))


def _pairs(path: Path, rows: Iterable[tuple[int, Cells]]) -> list[tuple[str, str]]:
    pairs = []
    for number, row in rows:
        if len(cells := [cell.strip() for cell in row if cell.strip()]) == 2:
            pairs.append((cells[0], cells[1]))
        elif cells:
            raise InputError(f"{path}: row {number} has {len(cells)} filled cells, not a source and its correction")
    if not pairs:
        raise InputError(f"{path} is empty")
    return pairs
