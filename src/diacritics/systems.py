"""Turning `--model` into a system: one of our taggers, a pretrained model or an endpoint."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from diacritics.choices import Decoding, Task
from diacritics.editor.editor import EMBEDDED_EDITOR, Editor, embedded_editor
from diacritics.errors import InputError, needs_extra
from diacritics.hub.catalogue import KEY_VARIABLE, ModelChoice
from diacritics.tagger.tagger import EMBEDDED, MANIFEST, Scorer, Tagger, describe_model, embedded_tagger, model_checksum
from diacritics.tasks.answers import Answer, Asker, GivenAnswer
from diacritics.tasks.correction import CONFIDENCE, Corrector
from diacritics.tasks.diacritics import Diacritizer
from diacritics.tasks.punctuation import Punctuator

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


def tagger_folder(model: str | Path | None, task: Task = Task.DIACRITICS) -> Path:
    """The folder of one of our own models."""
    if model is None or model == "embedded":
        return EMBEDDED if task == Task.DIACRITICS else EMBEDDED_EDITOR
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
    return _load(choice, _version_of(choice.model, choice.adapter))


def _version_of(*places: str | None) -> object:
    folders = [Path(place) for place in places if place and Path(place).is_dir()]
    return tuple((file.resolve(), file.stat().st_mtime_ns) for folder in folders for file in folder.glob("*.json"))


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


def load_punctuator(model: str | None = None, threads: int | None = None) -> Punctuator:
    scorer = _load_editor(Task.PUNCTUATION, model, _version_of(model))
    return Punctuator(scorer, threads if scorer.wants_threads else 1)


def load_corrector(model: str | None = None, confidence: float | None = None, threads: int | None = None) -> Corrector:
    if confidence is not None and not 0.5 <= confidence <= 1:
        raise InputError("the confidence must be from 0.5 to 1")
    suggester = _load_editor(Task.CORRECTION, model, _version_of(model))
    return Corrector(suggester, confidence or CONFIDENCE, threads if suggester.wants_threads else 1)


@lru_cache(4)
def _load_editor(task: Task, model: str | None, _version: object) -> Any:
    if model is None or model == "embedded":
        return embedded_editor()
    if Path(model, MANIFEST).is_file() and describe_model(Path(model), task)["size"] == "embedded":
        return Editor.load(Path(model))
    with needs_extra("train", f"{model} is no embedded model, and loading it"):
        from diacritics.hub.punctuator import PretrainedPunctuator
        from diacritics.hub.rewriter import Rewriter

    return (PretrainedPunctuator if task == Task.PUNCTUATION else Rewriter).load(model)
