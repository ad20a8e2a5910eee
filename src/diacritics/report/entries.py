"""From the command's arguments to the folders that a report is made of."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from diacritics.data.files import open_text, reading
from diacritics.errors import InputError
from diacritics.report.results import Group, validating
from diacritics.runs.folder import EDITING_MANIFEST, MANIFEST, PREDICTIONS
from diacritics.runs.leaderboard import short_names
from diacritics.tagger import tagger

TRAINING_LOG = "training_log.csv"


class Description(BaseModel):
    """A table of a list of runs: a folder, and what the folder cannot know of itself."""

    model_config = ConfigDict(extra="forbid")

    folder: Path
    name: str = ""
    group: Group | None = None
    parameters: Annotated[int, Field(gt=0)] | None = None
    note: str = ""


class Entry(Description):
    id: str = ""
    was_found: bool = False  # by a search, so that its damage is a warning and no error

    def place(self) -> str:
        """The folder as `results.json` records it."""
        return Path(os.path.relpath(self.folder)).as_posix().encode(errors="replace").decode()


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-") or "run"


def _is_readable(folder: Path) -> bool:
    """A run of another task counts, so that it is refused by name."""
    is_tagger = (folder / tagger.MANIFEST).is_file() and (folder / TRAINING_LOG).is_file()
    return is_tagger or any((folder / name).is_file() for name in (MANIFEST, EDITING_MANIFEST, PREDICTIONS))


def search(root: Path) -> Iterator[Entry]:
    """The run folders and trained taggers under a folder."""
    for place, folders, _ in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if _is_readable(Path(place)):
            folders.clear()
            yield Entry(folder=Path(place), was_found=True)


def _listed(path: Path) -> Iterator[Entry]:
    with reading(path, tomllib.TOMLDecodeError), open_text(path) as stream:
        tables = tomllib.loads(stream.read())
    for name, table in tables.items():
        with validating(f"{path}, [{name}]"):
            entry = Entry(id=name, **Description.model_validate(table).model_dump())
        entry.folder = path.parent / entry.folder
        if not _is_readable(entry.folder):
            raise InputError(f"{path}, [{name}]: {entry.place()} is no run folder, and no tagger with its training log")
        yield entry


def _named_by(path: Path) -> list[Entry]:
    if path.is_file() and path.suffix.lower() == ".toml":
        return list(_listed(path))
    if not path.is_dir():
        raise InputError(f"{path} is no folder and no .toml list: a report is made of run folders")
    if not (entries := [Entry(folder=path)] if _is_readable(path) else list(search(path))):
        raise InputError(f"there is no run folder in {path}: `diacritics benchmark` writes one")
    return entries


def find_entries(paths: Sequence[Path]) -> list[Entry]:
    """Each folder once. One that a list describes keeps that description."""
    entries: dict[Path, Entry] = {}
    for entry in (entry for path in paths for entry in _named_by(path)):
        if entry.id or entry.folder.resolve() not in entries:
            entries[entry.folder.resolve()] = entry
    return list(entries.values())


def default_ids(entries: Sequence[Entry]) -> list[str]:
    names = short_names([entry.folder for entry in entries]) if entries else []
    return [entry.id or slug(name) for entry, name in zip(entries, names, strict=True)]
