"""Writing tables, in the format that the file's suffix names."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from diacritics.data.files import create_text, replacing, suffix_of
from diacritics.errors import needs_extra

Rows = Iterable[Sequence[object]]


def write_table(path: Path, columns: Sequence[str], rows: Rows, *, verbatim: bool = False) -> None:
    """Write xlsx, Parquet, JSON lines, TSV or CSV.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe, unless `verbatim`.
    """
    match suffix_of(path):
        case ".xlsx":
            _write_sheet(path, columns, rows)
        case ".parquet":
            _write_parquet(path, columns, rows)
        case ".json" | ".jsonl" | ".ndjson":
            with create_text(path) as stream:
                for row in rows:
                    print(json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False), file=stream)
        case suffix:
            with create_text(path, "utf-8-sig") as stream:  # without the BOM, Excel garbles Arabic
                writer = csv.writer(stream, delimiter="\t" if suffix == ".tsv" else ",")
                writer.writerows([columns] if columns else [])
                writer.writerows(rows if verbatim else (map(_defused, row) for row in rows))


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _write_sheet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with needs_extra("report", "Writing xlsx"):
        import openpyxl
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", value))
        cell.data_type = "s"  # or `=1+1` becomes a formula
        return cell

    sheet.append(list(map(as_cell, columns)))
    for row in rows:
        sheet.append(list(map(as_cell, row)))
    with replacing(path) as temporary:
        book.save(temporary)


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with needs_extra("report", "Writing Parquet"):
        import pyarrow
        from pyarrow import parquet

    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    with replacing(path) as temporary:
        parquet.write_table(pyarrow.table(list(map(list, values)), names=list(columns)), temporary)
