"""Printing results."""

import json
import sys
from collections.abc import Sequence
from typing import Any


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, ensure_ascii=False, indent=2))


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from diacritics.report.tables import as_text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, column in enumerate(columns):
        is_text = any(isinstance(row[place], str) for row in rows)
        table.add_column(Text(column), justify="left" if is_text else "right")
    for cells in as_text(rows):
        table.add_row(*map(Text, cells))
    if title:
        print(f"\n{title}")
    console = Console(width=10_000)  # a figure must never be cut to fit the terminal
    with console.capture() as drawn:
        console.print(table)
    print(*map(str.rstrip, drawn.get().splitlines()), sep="\n")


def print_records(records: Sequence[dict[str, Any]], title: str | None = None) -> None:
    from diacritics.report.tables import heading_of

    print_table(list(map(heading_of, records[0])), [list(record.values()) for record in records], title)
