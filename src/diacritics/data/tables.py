"""Reading tables as people save them: any usual separator, a title above the header, empty rows, no header at all."""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from diacritics.data.files import open_text, read_lines, reading, suffix_of
from diacritics.errors import InputError, needs_extra
from diacritics.text.marks import count_vowels

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")
REFERENCE_NAMES = (
    *("reference", "references", "ref", "gold", "target", "ground_truth", "cleaned_sentence"),
    *("output", "label", "diacritized"),
)
PREDICTION_NAMES = ("prediction", "predictions", "pred", "hypothesis", "hyp")
INDEX_NAMES = ("idx", "index")

_USUAL_NAMES = (*REFERENCE_NAMES, *PREDICTION_NAMES, *INDEX_NAMES, "input")
_HEAD_ROWS, _HEAD_LINES = 50, 200
_TABS_WITHOUT_QUOTING = {"delimiter": "\t", "quoting": csv.QUOTE_NONE}

Cells = list[str]


def is_table(path: Path) -> bool:
    return suffix_of(path) in TABLE_SUFFIXES


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


class GroupNames(dict[str, str]):
    """Gives each value of a column the first spelling of its group, so that `News` and `news.` are one."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __missing__(self, value: str) -> str:
        self[value] = self._first.setdefault(
            plain_name(unicodedata.normalize("NFKC", value)).rstrip("."), value.strip()
        )
        return self[value]


class Table:
    """A table's columns and, once, its rows. `expected` are more names by which its header may be known."""

    def __init__(self, path: Path, expected: Iterable[str | None] = (), usual: Iterable[str] = _USUAL_NAMES) -> None:
        self.path = path
        names = {*usual, *(plain_name(name) for name in expected if name and not name.isdecimal())}
        self.dialect: dict[str, Any] = {}  # of separated values
        self._rest = _read_cells(path, names, self.dialect)
        head = list(islice(self._rest, _HEAD_ROWS))
        if not any(map(_filled, head)):
            raise InputError(f"{path} is empty")
        start, self.has_header = _find_start(head, names)
        width = len(head[start]) if self.has_header else max(map(len, head))
        self.columns = [name.strip() for name in head[start]] if self.has_header else [str(n + 1) for n in range(width)]
        self.first_number = start + self.has_header + 1
        self.head = [row + [""] * (width - len(row)) for row in head[start + self.has_header :]]

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """Each row's number and cells, empty rows included."""
        width = len(self.columns)
        for number, row in enumerate(chain(self.head, self._rest), self.first_number):
            if len(row) != width:
                if _filled(row[width:]):
                    raise InputError(
                        f"{self.path}: row {number} has more cells than the header: is a separator unquoted?"
                    )
                row = (row + [""] * width)[:width]
            yield number, row

    def find(self, names: Sequence[str]) -> int | None:
        """The place of the first of `names` that is a column."""
        plain = list(map(plain_name, self.columns))
        found = next((name for name in map(plain_name, names) if name in plain), None)
        if found and plain.count(found) > 1:
            raise InputError(f"{self.path} has more than one column named {found!r}")
        return plain.index(found) if found else None

    def require(self, name: str) -> int:
        """The place of a column that the user gave by name, or by number from 1."""
        if (place := self.find([name])) is not None:
            return place
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        raise InputError(f"{self.path} has no column {name!r}; its columns are: {', '.join(self.columns)}")

    def marked_columns(self) -> list[int]:
        """The columns whose first rows hold marked Arabic."""
        texts = ["".join(row[place] for row in self.head) for place in range(len(self.columns))]
        return [place for place, text in enumerate(texts) if count_vowels(text) > 0.1 * len(text)]


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _known_names(row: Cells, names: set[str]) -> int:
    return sum(len(cell) < 200 and plain_name(cell) in names for cell in row)


def _find_start(head: list[Cells], names: set[str]) -> tuple[int, bool]:
    """The row where the table starts, below any title, and whether that row is a header."""
    widest = max(map(_filled, head))
    wide = [place for place, row in enumerate(head) if _filled(row) >= min(widest, 2)]
    named = max(wide, key=lambda place: (_known_names(head[place], names), _filled(head[place]), -place))
    if _known_names(head[named], names):
        return named, True
    first = head[wide[0]]
    is_data = first[0].strip().isdecimal() or any(re.search("[\u064b-\u0652]", cell) for cell in first)
    return wide[0], not is_data


def _read_cells(path: Path, names: set[str], dialect: dict[str, Any]) -> Iterator[Cells]:
    match suffix_of(path):
        case ".xlsx":
            return _as_text(_sheet_rows(path))
        case ".parquet":
            return _as_text(_parquet_rows(path))
        case ".json" | ".jsonl" | ".ndjson":
            return _as_text(_record_rows(path))
    return _separated_rows(path, names, dialect)


def _as_text(rows: Iterable[Sequence[object]]) -> Iterator[Cells]:
    for row in rows:
        yield ["" if cell is None or cell != cell else str(cell) for cell in row]  # only NaN differs from itself


def _separated_rows(path: Path, names: set[str], chosen: dict[str, Any]) -> Iterator[Cells]:
    """The dialect that fits best is left in `chosen`."""
    csv.field_size_limit(2**31 - 1)
    with open_text(path) as stream:
        lines = list(islice(stream, _HEAD_LINES))

        def fit(dialect: dict[str, Any]) -> tuple[int, bool, int]:
            rows: list[Cells] = []
            reader = csv.reader(lines, strict=True, skipinitialspace=True, **dialect)
            is_valid = True
            try:
                rows.extend(islice(reader, _HEAD_ROWS))
            except csv.Error:  # unless the sample merely ends inside a cell
                is_valid = reader.line_num == len(lines) == _HEAD_LINES
            known = max((_known_names(row, names) for row in rows), default=0)
            widths = Counter(len(row) for row in rows if len(row) > 1)
            is_one_column = any(len(row) == 1 and _known_names(row, names) for row in rows) and known == 1
            return known, is_valid, 0 if is_one_column else max(widths.values(), default=0)

        dialects: list[dict[str, Any]] = [
            {"delimiter": sign} for sign in ("\t,;|" if suffix_of(path) == ".tsv" else ",;\t|")
        ]
        if not fit({"delimiter": "\t"})[1]:
            dialects.append(_TABS_WITHOUT_QUOTING)
        chosen |= max(dialects, key=fit)
        reader = csv.reader(chain(lines, stream), strict=True, skipinitialspace=True, **chosen)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}: is a quotation mark left open?") from error


def _record_rows(path: Path) -> Iterator[Sequence[object]]:
    records = (record if isinstance(record, dict) else {"text": record} for record in _records(path))
    head = list(islice(records, 1000))
    keys = list(dict.fromkeys(chain.from_iterable(head)))
    yield keys
    for record in chain(head, records):
        yield [record.get(key) for key in keys]


def _records(path: Path) -> Iterator[object]:
    lines = ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())
    for number, line in lines:
        try:
            if line.lstrip().startswith("["):  # one JSON array rather than a record a line
                yield from json.loads("\n".join([line, *(rest for _, rest in lines)]))
            else:
                yield json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number + error.lineno - 1}: not valid JSON: {error.msg}") from error


def _sheet_rows(path: Path) -> Iterator[Sequence[object]]:
    with needs_extra("report", "Reading xlsx"):
        import openpyxl
        from openpyxl.utils.escape import unescape

    with reading(path, Exception), path.open("rb") as stream:  # a damaged workbook raises errors of many kinds
        sheet = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets[0]
        for row in sheet.iter_rows(values_only=True):
            yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]


def _parquet_rows(path: Path) -> Iterator[Sequence[object]]:
    with needs_extra("report", "Reading Parquet"):
        import pyarrow
        from pyarrow import parquet

    with reading(path, pyarrow.ArrowException), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        yield file.schema_arrow.names
        for batch in file.iter_batches(1000):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
