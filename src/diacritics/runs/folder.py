"""A run folder: `run.json` from the start, then `predictions.jsonl` and `metrics_summary.csv` when all is predicted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from diacritics.data.benchmarks import Paragraph
from diacritics.data.files import read_manifest, write_json
from diacritics.data.writing import write_table
from diacritics.errors import InputError

FORMAT = 1
MANIFEST, PREDICTIONS, METRICS, PROGRESS = "run.json", "predictions.jsonl", "metrics_summary.csv", "progress"
# Runs of punctuation and correction have a manifest of another name, so that no reader of run.json meets one.
EDITING_MANIFEST = "editing.json"
_OWN_COLUMNS = ("input", "reference", "prediction", "repaired")


def read_run(folder: Path, manifest: str = MANIFEST) -> dict[str, Any]:
    if manifest == MANIFEST and (folder / EDITING_MANIFEST).is_file():
        raise InputError(f"{folder} is a run of punctuation or correction, not of diacritics")
    return read_manifest(folder / manifest, "run folder", FORMAT)


def predictions_in(folder: Path, manifest: str = MANIFEST) -> Path:
    if "scores" not in read_run(folder, manifest):
        raise InputError(f"{folder} is unfinished: run its command again, or wait for its other shards")
    return folder / PREDICTIONS


def write_manifest(folder: Path, description: dict[str, Any], manifest: str = MANIFEST) -> None:
    write_json(folder / manifest, {"format": FORMAT, **description})


def is_empty(folder: Path) -> bool:
    """Hidden files do not count: another shard may be writing one."""
    return not folder.exists() or (folder.is_dir() and all(file.name.startswith(".") for file in folder.iterdir()))


def changes(earlier: dict[str, Any], settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} ({earlier.get(key)}, now {new})" for key, new in settings.items() if earlier.get(key) != new
    )


def check_free(folder: Path, settings: dict[str, Any], manifest: str = MANIFEST) -> None:
    """Refuse a folder that holds anything but a run with these very settings."""
    if is_empty(folder):
        return
    if not (folder / manifest).is_file():
        raise InputError(f"{folder} exists and is not a run folder of this task: choose another output folder")
    if changed := changes(read_run(folder, manifest)["settings"], settings):
        raise InputError(f"{folder} holds a run with another {changed}: choose another output folder")


def write_run(
    folder: Path,
    description: dict[str, Any],
    inputs: Sequence[str],
    paragraphs: Sequence[Paragraph],
    metrics: Sequence[dict[str, Any]],
    repaired: Sequence[str] = (),
    manifest: str = MANIFEST,
) -> None:
    fields = [name for name in paragraphs[0].fields if name.casefold() not in _OWN_COLUMNS]
    rows = (
        [*(row.fields[name] for name in fields), text, row.reference, row.prediction, *repaired[place : place + 1]]
        for place, (text, row) in enumerate(zip(inputs, paragraphs, strict=True))
    )
    write_table(folder / PREDICTIONS, [*fields, *(_OWN_COLUMNS if repaired else _OWN_COLUMNS[:-1])], rows)
    write_records(folder / METRICS, metrics)
    write_manifest(folder, description, manifest)


def write_records(path: Path, records: Sequence[dict[str, Any]]) -> None:
    columns = list(dict.fromkeys(name for record in records for name in record))
    write_table(path, columns, ([record.get(name) for name in columns] for record in records))
