"""Training text, wherever it is kept: files, folders of them, named benchmarks and data sets on the Hub."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from diacritics.data.benchmarks import locate
from diacritics.data.files import read_lines, reading, suffix_of
from diacritics.data.tables import REFERENCE_NAMES, TABLE_SUFFIXES, Table, is_table
from diacritics.errors import InputError, needs_extra
from diacritics.text.tokens import LETTERS

_TEXT_SUFFIXES = (".txt", *TABLE_SUFFIXES)
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+", re.ASCII)
_ARABIC_LETTER = re.compile(f"[{LETTERS}]")


@dataclass(frozen=True)
class TextSource:
    name: str
    path: Path | None  # None for a data set on the Hub
    column: str | None = None

    def lines(self) -> Iterator[str]:
        """One text for every line or row, blank ones included."""
        if not self.path:
            return read_hub_splits(self.name, self.column)["train"]  # the others are someone's test sets
        if not is_table(self.path):
            return read_lines(self.path)
        table = Table(self.path, [self.column])
        place = _text_column(table, self.column)
        return (row[place] for _, row in table.rows())


def _text_column(table: Table, name: str | None) -> int:
    if name:
        return table.require(name)
    marked = table.marked_columns()
    if (place := table.find(REFERENCE_NAMES)) is not None and (place in marked or not marked):
        letters = sum(len(_ARABIC_LETTER.findall(row[place])) for row in table.head)
        if letters or not table.head:
            return place
    if len(marked) > 1:
        raise InputError(
            f"{table.path}: which column holds the text? Name one with --column: {', '.join(table.columns)}"
        )
    places = marked or range(len(table.columns))
    return max(places, key=lambda place: sum(len(_ARABIC_LETTER.findall(row[place])) for row in table.head))


def find_sources(arguments: Sequence[str], column: str | None = None) -> list[TextSource]:
    """A folder stands for the text files and tables anywhere under it, named from the folder down."""
    sources = []
    for argument in arguments:
        path = Path(argument)
        if path.is_dir():
            files = [
                file
                for file in sorted(path.rglob("*"))
                if file.is_file() and suffix_of(file) in _TEXT_SUFFIXES and not _is_hidden(file.relative_to(path))
            ]
            if not files:
                raise InputError(f"{path} holds no text files or tables ({', '.join(_TEXT_SUFFIXES)})")
            names = [(path.resolve().name / file.relative_to(path)).as_posix() for file in files]
            sources += [TextSource(name, file, column) for name, file in zip(names, files, strict=True)]
        elif _HUB_ID.fullmatch(argument) and not path.parent.exists() and suffix_of(path) not in _TEXT_SUFFIXES:
            sources.append(TextSource(argument, None, column))
        else:
            file = locate(argument)
            sources.append(TextSource(file.name, file, column))
    return sources


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "~$")) for part in path.parts)


def read_hub_splits(name: str, column: str | None) -> dict[str, Iterator[str]]:
    with needs_extra("train", f"Reading {name} from the Hub"):
        import datasets

    with reading(f"{name} as a folder or as a Hub data set (a gated one needs HF_TOKEN)", Exception):
        splits = datasets.load_dataset(name)
        names = splits["train"].column_names
    column = column or next((known for known in (*REFERENCE_NAMES, "text") if known in names), None)
    if column not in names:
        raise InputError(f"{name}: which column holds the text? Name one with --column: {', '.join(names)}")
    return {
        split: (str(text or "") for batch in rows.select_columns(column).iter(1000) for text in batch[column])
        for split, rows in splits.items()
    }
