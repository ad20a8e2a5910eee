"""A run folder: `run.json`, `predictions.jsonl` and `metrics_summary.csv`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from diacritics.data.benchmarks import Paragraph
from diacritics.data.files import read_manifest, write_json
from diacritics.data.writing import write_table
from diacritics.errors import InputError

FORMAT = 1
MANIFEST, PREDICTIONS, METRICS = "run.json", "predictions.jsonl", "metrics_summary.csv"
_OWN_COLUMNS = ("input", "reference", "prediction")


def read_run(folder: Path) -> dict[str, Any]:
    return read_manifest(folder / MANIFEST, "run folder", FORMAT)


def check_free(folder: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder that holds anything but a run with these very settings."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} exists and is not a run folder: choose another with --output")
    earlier = read_run(folder)["settings"]
    if changed := [name for name, value in settings.items() if earlier.get(name) != value]:
        raise InputError(f"{folder} holds a run with another {', '.join(changed)}: choose another with --output")


def write_run(
    folder: Path,
    description: dict[str, Any],
    inputs: Sequence[str],
    paragraphs: Sequence[Paragraph],
    metrics: Sequence[dict[str, Any]],
) -> None:
    fields = [name for name in paragraphs[0].fields if name.casefold() not in _OWN_COLUMNS]
    rows = (
        [*(row.fields[name] for name in fields), text, row.reference, row.prediction]
        for text, row in zip(inputs, paragraphs, strict=True)
    )
    write_table(folder / PREDICTIONS, [*fields, *_OWN_COLUMNS], rows)
    write_table(folder / METRICS, list(metrics[0]), (list(row.values()) for row in metrics))
    write_json(folder / MANIFEST, {"format": FORMAT, **description})
