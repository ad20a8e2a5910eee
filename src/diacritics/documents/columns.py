"""One column of a table."""

import csv
import io
import json
import re
from collections.abc import Iterator

from diacritics.data.tables import Table
from diacritics.documents.passages import Mark, Passage, Span, rewrite

_JSON_TOKENS = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*+:)?|[\[\]{}]')


def mark_separated(source: str, table: Table, column: int, mark: Mark) -> str:
    """Nothing that we add is a separator or calls for quoting, so a cell's source is changed as it stands."""
    sign = re.escape(table.dialect["delimiter"])
    quoted = "" if table.dialect.get("quoting") == csv.QUOTE_NONE else ' *+"(?P<inside>(?:[^"]++|"")*+)"|'
    cells = re.compile(rf"(?:{quoted}(?P<plain>[^{sign}\r\n]*+))(?:(?P<sign>{sign})|\r\n?|\n|\Z)")

    def passages() -> Iterator[Passage]:
        row, place = 1, 0
        for cell in cells.finditer(source):
            if row >= table.first_number and place == column:
                part = "inside" if cell["plain"] is None else "plain"
                yield [Span(*cell.span(part), cell[part])]
            row, place = (row, place + 1) if cell["sign"] else (row + 1, 0)

    return rewrite(source, passages(), mark)


def mark_records(source: str, key: str, mark: Mark) -> str:
    """The strings under one key of JSON records, which stand a line each or in an array."""
    depth, name, strings = -source.lstrip().startswith("["), None, []
    for token in _JSON_TOKENS.finditer(source):
        if token[0] in "[{]}":
            depth += 1 if token[0] in "[{" else -1
        elif token[1]:
            name = json.loads(token[0].removesuffix(token[1])).strip() if depth == 1 else name
        elif depth == 0 or (depth == 1 and name == key):  # a record that is only a string is its own text
            strings.append(token)
    parts: list[str] = []
    done, texts = 0, [json.loads(string[0]) for string in strings]
    for string, text, marked in zip(strings, texts, mark(texts), strict=True):
        if marked != text:
            parts += source[done : string.start()], _as_json(marked, string[0].isascii())
            done = string.end()
    return "".join(parts) + source[done:]


def _as_json(text: str, in_ascii: bool) -> str:
    """Half an emoji can only be written as an escape."""
    return json.dumps(text, ensure_ascii=in_ascii).encode(errors="backslashreplace").decode()


def mark_parquet(content: bytes, column: int, mark: Mark) -> bytes:
    import pyarrow
    from pyarrow import parquet

    table, written = parquet.read_table(pyarrow.BufferReader(content)), io.BytesIO()
    cells, field = table.column(column).to_pylist(), table.field(column)
    marked = iter(mark([cell for cell in cells if isinstance(cell, str)]))
    cells = [next(marked) if isinstance(cell, str) else cell for cell in cells]
    parquet.write_table(table.set_column(column, field, pyarrow.array(cells, field.type)), written)
    return written.getvalue()
