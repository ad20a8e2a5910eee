"""Everything that one folder tells: scores, errors, losses and its own clock."""

from pathlib import Path

from diacritics.data.benchmarks import Paragraph
from diacritics.data.tables import Table
from diacritics.errors import InputError
from diacritics.hub.catalogue import label_of
from diacritics.report.entries import TRAINING_LOG, Entry
from diacritics.report.error_kinds import analyse
from diacritics.report.protocols import compare_protocols
from diacritics.report.published import PUBLISHED
from diacritics.report.results import (
    MEASURED,
    Group,
    Loss,
    Measurements,
    Rates,
    Record,
    ReferenceSet,
    Speed,
    System,
    Training,
    validating,
)
from diacritics.runs.folder import MANIFEST, PREDICTIONS, read_run
from diacritics.runs.grading import Inputs, grade

_MOST_LOSS_POINTS = 300


class _Settings(Record):
    model: str
    benchmark: str = ""
    prompt: str | None = None
    decoding: str | None = None
    adapter_checksum: str | None = None


class _Tuning(Record):
    base_model: str
    method: str
    train_fraction: float = 1
    train_data: str = ""


class _Group(Rates):
    paragraphs: int


class _Scores(_Group):
    signature: str
    altered: int
    groups: dict[str, _Group] = {}
    mean: Rates | None = None


class _Run(Record):
    """The part of `run.json` that a report reads."""

    settings: _Settings
    scores: _Scores
    training: _Tuning | None = None
    seconds: float | None = None
    cut_off: int | None = None

    def signed(self, key: str) -> str:
        return dict(part.partition(":")[::2] for part in self.scores.signature.split("|")).get(key, "")

    def name(self) -> str:
        if tuning := self.training:
            method = ", full fine-tune" if tuning.method == "full" else f" + {tuning.method}"
            return f"{label_of(tuning.base_model)}{method}, {tuning.train_fraction * 100:g}%"
        return self.settings.model + ", locked" * (self.settings.decoding == "locked")

    def group(self) -> Group:
        if self.training or self.settings.adapter_checksum:
            return "fine-tuned"
        return "zero-shot" if self.settings.prompt else "tagger"

    def lineage(self) -> Training | None:
        if tuning := self.training:
            base, data = label_of(tuning.base_model), Path(tuning.train_data).name
            return Training(base_model=base, method=tuning.method, fraction=tuning.train_fraction, data=data)
        is_plain = self.group() == "zero-shot" and self.settings.decoding != "locked"
        return Training(base_model=self.settings.model, method="none") if is_plain else None

    def test_set(self) -> ReferenceSet:
        study, checksum = ReferenceSet(**PUBLISHED["test_set"]), self.signed("data")
        if checksum == study.checksum:
            return study
        # A probe keeps its benchmark's name, so only the checksum tells sets apart.
        return ReferenceSet(
            id=checksum, name=self.settings.benchmark, paragraphs=self.scores.paragraphs, checksum=checksum
        )


def measure(entry: Entry) -> Measurements:
    found, name = Measurements(), entry.name or entry.id
    with validating(f"{entry.folder} is damaged"):
        if is_run := (entry.folder / MANIFEST).is_file():
            found = _measure_run(entry)
            name = found.systems[0].name
        if (entry.folder / TRAINING_LOG).is_file():
            train, test = _read_losses(entry.folder / TRAINING_LOG)
            loss = {"id": entry.id, "name": name, "folder": entry.place(), "train": train, "test": test}
            found.losses = (
                [Loss.model_validate(loss | {"unit": "answer token" if is_run else "letter"})] if train else []
            )
    return found


def _measure_run(entry: Entry) -> Measurements:
    if "scores" not in (manifest := read_run(entry.folder)):
        raise InputError(f"{entry.folder} is unfinished: run its command again, or wait for its other shards")
    run = _Run.model_validate(manifest)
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
    if not (entry.folder / PREDICTIONS).is_file():  # as in a folder that is published without its benchmark text
        return found
    paragraphs = list(Inputs(protocol=system.protocol, force=True).read(entry.folder))
    graded = grade(paragraphs, system.protocol).pooled
    if graded.checksum != run.signed("data") or Rates(**graded.metrics()) != system.pooled:
        raise InputError(f"{entry.folder} is damaged: {PREDICTIONS} does not give the scores in {MANIFEST}")
    system.interval = graded.intervals()["DER_ce"]
    found.protocols = [compare_protocols(system.id, paragraphs)]
    found.errors = [analyse(system.id, paragraphs, system.protocol)]
    found.speeds = [_clock(system.id, paragraphs, run.seconds)] if run.seconds else []
    return found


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
