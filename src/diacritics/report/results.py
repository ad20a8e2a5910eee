"""The shape of `results.json`, from which the PDF, the workbook, the charts and the site are all made."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from diacritics.errors import InputError

FORMAT = 1
STUDY_SET, STUDY_PROTOCOL = "sadeed-diac-25", "corrected"
MEASURED = "measured"  # the source of every figure that no one else reported

Origin = Literal["measured", "reported"]
Average = Literal["pooled", "macro"]
Group = Literal["zero-shot", "fine-tuned", "tagger", "other"]
Verdict = Literal["supported", "mixed", "contradicted", "untested"]
Percent = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Source(Record):
    id: str
    name: str
    citation: str
    url: str = ""


class ReferenceSet(Record):
    id: str
    name: str
    paragraphs: int
    checksum: str


class Rates(Record):
    DER_ce: Percent
    DER_noce: Percent | None = None
    WER_ce: Percent | None = None
    WER_noce: Percent | None = None


class Training(Record):
    base_model: str
    method: str  # "none" for the base model itself
    fraction: float = 0
    data: str = ""


class System(Record):
    id: str
    name: str
    origin: Origin
    source: str
    group: Group
    test_set: str
    protocol: str
    parameters: Annotated[int, Field(gt=0)] | None = None
    note: str = ""
    registers: dict[str, Rates] = {}
    macro: Rates | None = None
    pooled: Rates | None = None
    interval: tuple[float, float] | None = None  # 95%, of the pooled DER_ce
    altered: int | None = None
    cut_off: int | None = None
    training: Training | None = None
    folder: str | None = None
    signature: str | None = None

    def overall(self) -> tuple[Average, Rates] | None:
        return ("pooled", self.pooled) if self.pooled else ("macro", self.macro) if self.macro else None


class ScalingPoint(Rates):
    system: str
    fraction: float
    average: Average


class Scaling(Record):
    id: str
    name: str
    origin: Origin
    source: str
    test_set: str
    protocol: str
    points: list[ScalingPoint]


class Loss(Record):
    id: str
    name: str
    folder: str
    unit: Literal["answer token", "letter"]
    train: list[tuple[int, float]]
    test: list[tuple[int, float]] = []


class Speed(Record):
    system: str
    words_per_second: Positive
    controlled: bool  # timed on an idle machine; otherwise it is a run folder's own clock
    use: str
    text: str
    hardware: str
    source: str


class ProtocolScore(Record):
    protocol: str
    rates: Rates | None  # None if the protocol refuses the predictions
    dropped: int | None = None


class ProtocolComparison(Record):
    system: str
    scores: list[ProtocolScore]
    errors_in_dropped: Percent | None  # the share of the corrected protocol's errors that `sadeed` never sees


class ProtocolCase(Record):
    id: str
    change: str
    reference: str
    prediction: str
    DER_ce: dict[str, float | None]  # by protocol; None if it drops or refuses the sentence


class Share(Record):
    id: str
    errors: int
    share: Percent


class Position(Share):
    letters: int
    DER: Percent


class Confusion(Record):
    reference: str
    predicted: str
    errors: int
    share: Percent


class CostlyWord(Record):
    word: str
    errors: int
    occurrences: int
    reference: str
    predicted: str


class WordPair(Record):
    reference: str
    prediction: str
    wrong: bool


class Errors(Record):
    system: str
    kinds: list[Share]
    positions: list[Position]
    confusions: list[Confusion]
    costliest_words: list[CostlyWord]
    examples: list[list[WordPair]]


class Check(Record):
    test: str
    holds: bool | None  # None if the figures bear on the claim but cannot decide it
    source: str
    systems: list[str] = []
    figures: dict[str, int | float]


class Finding(Record):
    id: str
    title: str
    stated_in: list[str]
    claim: str
    verdict: Verdict
    held: int
    tested: int
    context: str
    checks: list[Check]


class Measurements(Record):
    """What comes from folders, and outlives them in `results.json`."""

    test_sets: list[ReferenceSet] = []
    systems: list[System] = []
    losses: list[Loss] = []
    speeds: list[Speed] = []
    protocols: list[ProtocolComparison] = []
    errors: list[Errors] = []


class Results(Measurements):
    format: int = FORMAT
    version: str
    sources: list[Source]
    scaling: list[Scaling]
    protocol_cases: list[ProtocolCase]
    findings: list[Finding]
    files: dict[str, str] = {}  # the SHA-256 of each file that was written beside this one

    @model_validator(mode="after")
    def _names_known_sets(self) -> Self:
        if unknown := {system.test_set for system in self.systems} - {known.id for known in self.test_sets}:
            raise ValueError(f"there is no test set {unknown.pop()}")
        return self

    def system(self, name: str) -> System:
        return next(found for found in self.systems if found.id == name)

    def label_of(self, source: str) -> str:
        """What stands beside every figure."""
        if source == MEASURED:
            return "measured here"
        return "reported by " + next(found.name for found in self.sources if found.id == source)

    def set_name(self, test_set: str) -> str:
        """With its size, unless it is the study's: a probe has the name of its whole benchmark."""
        found = next(found for found in self.test_sets if found.id == test_set)
        if found.id == STUDY_SET:
            return found.name
        return f"{found.name or f'test set {found.checksum}'} ({found.paragraphs:,} paragraphs)"


@contextmanager
def validating(name: object) -> Iterator[None]:
    """Turn a record of the wrong shape into a message that names its file and its field."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(": ".join(filter(None, [str(name), field, first["msg"]]))) from error
