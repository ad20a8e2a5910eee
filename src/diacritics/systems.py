"""Turning `--model` into a system: one of our taggers, a pretrained model or an endpoint."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from diacritics.choices import Decoding
from diacritics.errors import InputError, needs_extra
from diacritics.hub.catalogue import KEY_VARIABLE, ModelChoice
from diacritics.tagger.tagger import EMBEDDED, MANIFEST, Scorer, Tagger, describe_model, embedded_tagger, model_checksum
from diacritics.tasks.answers import Answer, Asker, GivenAnswer
from diacritics.tasks.diacritics import Diacritizer

if TYPE_CHECKING:
    import torch


class System(Protocol):
    notes: dict[str, Any]  # what it found out while loading

    def answer(self, texts: Sequence[str]) -> list[Answer]: ...


@dataclass(frozen=True)
class Blueprint:
    """A system that is known but not yet loaded."""

    label: str
    method: str
    settings: dict[str, Any]
    batch_size: int
    load: Callable[[], System]


class _Marker:
    def __init__(self, diacritizer: Diacritizer, notes: dict[str, Any] | None = None) -> None:
        self._diacritizer, self.notes = diacritizer, notes or {}

    def answer(self, texts: Sequence[str]) -> list[Answer]:
        return list(map(Answer, self._diacritizer.mark_texts(texts)))


def tagger_folder(model: str | Path | None) -> Path:
    """The folder of one of our own taggers."""
    if model is None or model == "embedded":
        return EMBEDDED
    if not Path(model).is_dir():
        raise InputError(f"there is no model folder {model}: give one that `diacritics train` wrote")
    return Path(model).resolve()


def _load_tagger(folder: Path, device: "torch.device | None" = None) -> Scorer:
    if describe_model(folder)["size"] == "embedded":
        return embedded_tagger() if folder == EMBEDDED else Tagger.load(folder)
    with needs_extra("train", f"The large tagger in {folder}"):
        from diacritics.hub.large_tagger import LargeTagger

    return LargeTagger.load(folder, device)


def _own_tagger(choice: ModelChoice) -> Path | None:
    is_default = choice.model is None and not choice.adapter
    if not (is_default or choice.model == "embedded" or Path(choice.model or "", MANIFEST).is_file()):
        return None
    if options := choice.options():
        raise InputError(f"the option {next(iter(options))} is for pretrained models, not for our own taggers")
    return tagger_folder(choice.model)


def _needs_torch(choice: ModelChoice) -> Any:
    return needs_extra("train", f"{choice.model or choice.adapter} is no folder of our own taggers, and loading it")


def _is_endpoint(choice: ModelChoice) -> bool:
    return "://" in (choice.model or "")


def blueprint_of(choice: ModelChoice, device: "torch.device | None" = None) -> Blueprint:
    """The system as a benchmark runs it: a generative model writes freely, unless it is locked."""
    if _is_endpoint(choice):
        from diacritics.hub.endpoint import Endpoint

        endpoint = Endpoint(choice)
        label = re.sub(r"[^\w.+-]", "-", endpoint.name.rstrip("/").rpartition("/")[2])
        return Blueprint(label, "endpoint", endpoint.settings, endpoint.batch_size, lambda: endpoint)
    if folder := _own_tagger(choice):
        label, settings = "embedded" if folder == EMBEDDED else folder.name, {"model_checksum": model_checksum(folder)}
        return Blueprint(label, "tagger", settings, 1000, lambda: _Marker(Diacritizer(_load_tagger(folder, device))))
    with _needs_torch(choice):
        from diacritics.hub.generation import open_system
        from diacritics.hub.loading import kind_of, resolve, settings_of

    entry = resolve(choice.entry())

    def load() -> System:
        system = open_system(entry, device)
        if entry.decoding == Decoding.FREE:
            return system
        return _Marker(_advised_by(system, entry.batch_size, is_locked=True), system.notes)

    return Blueprint(
        entry.label, "LoRA" if entry.adapter else kind_of(entry), settings_of(entry), entry.batch_size, load
    )


def _advised_by(system: System, batch_size: int, is_locked: bool = False) -> Diacritizer:
    return Diacritizer(embedded_tagger(), Asker(system.answer, batch_size, is_locked))


def repair(texts: Sequence[str], answers: Sequence[str]) -> list[str]:
    """The texts with the answers' marks where their letters match, and the embedded model's elsewhere."""
    tagger = embedded_tagger()
    pairs = zip(texts, answers, strict=True)
    return [Diacritizer(tagger, GivenAnswer(answer)).mark_texts([text])[0] for text, answer in pairs]


def load_diacritizer(choice: ModelChoice) -> Diacritizer:
    """Loaded once, and again when a folder that it came from has changed, or an endpoint's key."""
    if _is_endpoint(choice):
        return _load(choice, os.environ.get(KEY_VARIABLE))
    folders = [Path(place) for place in (choice.model, choice.adapter) if place and Path(place).is_dir()]
    return _load(choice, tuple((file.resolve(), file.stat().st_mtime_ns) for f in folders for file in f.glob("*.json")))


@lru_cache(2)
def _load(choice: ModelChoice, _version: object) -> Diacritizer:
    if _is_endpoint(choice):
        endpoint = blueprint_of(choice)
        return _advised_by(endpoint.load(), endpoint.batch_size)
    if folder := _own_tagger(choice):
        return Diacritizer(_load_tagger(folder))
    with _needs_torch(choice):
        from diacritics.hub.generation import open_system
        from diacritics.hub.loading import kind_of, resolve

    entry = resolve(choice.entry())
    if not choice.decoding and kind_of(entry) == "causal":
        entry = replace(entry, decoding=Decoding.LOCKED)
    return _advised_by(open_system(entry), entry.batch_size, entry.decoding == Decoding.LOCKED)
