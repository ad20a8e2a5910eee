"""Everything that one folder tells: scores, errors, losses and its own clock."""

from pathlib import Path

from diacritics.data.benchmarks import Paragraph
from diacritics.data.tables import Table
from diacritics.errors import InputError
from diacritics.report.entries import TRAINING_LOG, Entry
from diacritics.report.error_kinds import analyse
from diacritics.report.protocols import compare_protocols
from diacritics.report.results import (
    MEASURED,
    Loss,
    Measurements,
    Rates,
    Speed,
    System,
    validating,
)
from diacritics.report.run_manifest import RunManifest
from diacritics.runs.folder import MANIFEST, predictions_in, read_run
from diacritics.runs.grading import grade
from diacritics.tagger import tagger

MOST_COMPARED = 5000  # paragraphs; some protocols take a millisecond for each
_MOST_LOSS_POINTS = 300


def measure(entry: Entry) -> Measurements:
    found, name = Measurements(), entry.name or entry.id
    with validating(f"{entry.folder} is damaged"):
        if not (is_tagger := (entry.folder / tagger.MANIFEST).is_file()):
            found = _measure_run(entry)
            name = found.systems[0].name
        if (entry.folder / TRAINING_LOG).is_file():
            train, test = _read_losses(entry.folder / TRAINING_LOG)
            loss = {"id": entry.id, "name": name, "folder": entry.place(), "train": train, "test": test}
            loss["unit"] = "letter" if is_tagger else "answer token"
            found.losses = [Loss.model_validate(loss)] if train else []
    return found


def _measure_run(entry: Entry) -> Measurements:
    predictions, run = predictions_in(entry.folder), RunManifest.model_validate(read_run(entry.folder))
    system = System(
        id=entry.id,
        name=entry.name or run.name(),
        origin="measured",
        source=MEASURED,
        group=entry.group or run.group(),
        test_set=run.test_set().id,
        protocol=run.signed("protocol"),
        parameters=entry.parameters,
        note=entry.note,
        registers={name: Rates(**group.model_dump()) for name, group in run.scores.groups.items()},
        macro=run.scores.mean,
        pooled=Rates(**run.scores.model_dump()),
        altered=run.scores.altered,
        cut_off=run.cut_off,
        training=run.lineage(),
        folder=entry.place(),
        signature=run.scores.signature,
    )
    found = Measurements(test_sets=[run.test_set()], systems=[system])
    if not predictions.is_file():  # as in a folder that is published without its benchmark text
        return found
    paragraphs = _read_pairs(predictions)
    graded = grade(paragraphs, system.protocol).pooled
    if graded.checksum != run.signed("data") or Rates(**graded.metrics()) != system.pooled:
        raise InputError(f"{entry.folder} is damaged: {predictions.name} does not give the scores in {MANIFEST}")
    system.interval = graded.intervals()["DER_ce"]
    found.protocols = [compare_protocols(system.id, paragraphs)] if len(paragraphs) <= MOST_COMPARED else []
    found.errors = [analyse(system.id, paragraphs, system.protocol)]
    found.speeds = [_clock(system.id, paragraphs, run.seconds)] if run.seconds else []
    return found


def _read_pairs(path: Path) -> list[Paragraph]:
    """Every row as it was graded: the catt protocol counts the empty ones too."""
    table = Table(path)
    reference, prediction = table.require("reference"), table.require("prediction")
    return [Paragraph(row[reference], {}, row[prediction]) for _, row in table.rows()]


def _clock(system: str, paragraphs: list[Paragraph], seconds: float) -> Speed:
    words = sum(len(row.reference.split()) for row in paragraphs)
    return Speed(
        system=system,
        words_per_second=float(f"{words / seconds:.2g}"),
        controlled=False,
        use="the benchmark run",
        text="its test set",
        hardware="not recorded",
        source=MANIFEST,
    )


def _read_losses(path: Path) -> list[list[tuple[str, str]]]:
    """The training loss and the test loss by step, thinned evenly. A loss that overflowed is left out."""
    table = Table(path, ["step", "loss"])
    step, rows = table.require("step"), [row for _, row in table.rows()]
    series = []
    for column in (table.require("loss"), table.find(["eval_loss"])):
        points = [
            (row[step], row[column]) for row in rows if column is not None and row[column] not in ("", "nan", "inf")
        ]
        series.append(points[:: -(len(points) // _MOST_LOSS_POINTS + 1)][::-1])
    return series
