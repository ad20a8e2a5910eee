"""The part of `run.json` that a report reads, and what follows from it."""

from pathlib import Path

from pydantic import Field

from diacritics.hub.catalogue import label_of
from diacritics.report.published import PUBLISHED
from diacritics.report.results import Group, Rates, Record, ReferenceSet, Training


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
    groups: dict[str, _Group] = Field(default_factory=dict)
    mean: Rates | None = None


class RunManifest(Record):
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
