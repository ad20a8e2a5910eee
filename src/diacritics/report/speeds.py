"""A table of speeds that were timed on an idle machine."""

from pathlib import Path

from diacritics.data.tables import Table
from diacritics.errors import InputError
from diacritics.report.results import Speed, validating

COLUMNS = ("system", "words_per_second", "use", "text", "hardware", "source")


def read_speeds(path: Path, systems: list[str]) -> list[Speed]:
    table, speeds = Table(path, usual=COLUMNS), []
    places = {name: table.require(name) for name in COLUMNS}
    for number, row in table.rows():
        if not any(map(str.strip, row)):
            continue
        cells = {name: row[place].strip() for name, place in places.items()}
        if cells["system"] not in systems:
            known = ", ".join(systems) or "none"
            raise InputError(f"{path}, row {number}: {cells['system']!r} is no measured system; those are: {known}")
        with validating(f"{path}, row {number}"):
            speeds.append(Speed.model_validate(cells | {"controlled": True}))
    return speeds
