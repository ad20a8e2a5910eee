"""The entries of a user's lexicon file."""

from collections.abc import Iterator
from pathlib import Path

from diacritics.data.files import read_lines
from diacritics.data.tables import Table, is_table
from diacritics.errors import InputError
from diacritics.text.marks import count_vowels


def read_entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each line of a text file less any comment, or each cell of a table's most marked column, after its place."""
    if not is_table(path):
        for number, line in enumerate(read_lines(path), 1):
            yield f"{path}, line {number}", line.partition("#")[0]
        return
    table = Table(path)
    vowels = [sum(count_vowels(row[place]) for row in table.head) for place in range(len(table.columns))]
    if not any(vowels):
        raise InputError(f"{path} has no column of marked words")
    for number, row in table.rows():
        yield f"{path}, row {number}", row[vowels.index(max(vowels))]
