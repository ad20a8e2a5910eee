"""Turning `--model` into a system: one of our taggers, or a pretrained model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from diacritics.errors import InputError, needs_extra
from diacritics.hub.catalogue import ModelChoice
from diacritics.tagger.tagger import EMBEDDED, MANIFEST, Tagger, model_checksum
from diacritics.tasks.answers import Adviser, Answer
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


class _TaggerSystem:
    def __init__(self, folder: Path) -> None:
        self._diacritizer = Diacritizer(Tagger.load(folder))
        self.notes: dict[str, Any] = {}

    def answer(self, texts: Sequence[str]) -> list[Answer]:
        return list(map(Answer, self._diacritizer.mark_texts(texts)))


def tagger_folder(model: str | Path | None) -> Path:
    """The folder of one of our own taggers."""
    if model is None or model == "embedded":
        return EMBEDDED
    if not Path(model).is_dir():
        raise InputError(f"there is no model folder {model}: give one that `diacritics train` wrote")
    return Path(model).resolve()


def _own_tagger(choice: ModelChoice) -> Path | None:
    is_default = choice.model is None and not choice.adapter
    if not (is_default or choice.model == "embedded" or Path(choice.model or "", MANIFEST).is_file()):
        return None
    if options := choice.options():
        raise InputError(f"the option {next(iter(options))} is for pretrained models, not for our own taggers")
    return tagger_folder(choice.model)


def _needs_torch(choice: ModelChoice) -> Any:
    return needs_extra("train", f"{choice.model or choice.adapter} is no folder of our own taggers, and loading it")


def blueprint_of(choice: ModelChoice, device: "torch.device | None" = None) -> Blueprint:
    if folder := _own_tagger(choice):
        label, settings = "embedded" if folder == EMBEDDED else folder.name, {"model_checksum": model_checksum(folder)}
        return Blueprint(label, "tagger", settings, 1000, lambda: _TaggerSystem(folder))
    with _needs_torch(choice):
        from diacritics.hub.generation import open_system
        from diacritics.hub.loading import kind_of, resolve, settings_of

    entry = resolve(choice.entry())
    method = "LoRA" if entry.adapter else kind_of(entry)
    return Blueprint(entry.label, method, settings_of(entry), entry.batch_size, lambda: open_system(entry, device))


def load_diacritizer(choice: ModelChoice) -> Diacritizer:
    """Loaded once, and again when a folder that it came from has changed."""
    folders = [Path(place) for place in (choice.model, choice.adapter) if place and Path(place).is_dir()]
    return _load(choice, tuple((file.resolve(), file.stat().st_mtime_ns) for f in folders for file in f.glob("*.json")))


@lru_cache(2)
def _load(choice: ModelChoice, _written_at: object) -> Diacritizer:
    if folder := _own_tagger(choice):
        return Diacritizer(Tagger.load(folder))
    with _needs_torch(choice):
        from diacritics.hub.generation import open_system
        from diacritics.hub.loading import resolve

    entry = resolve(choice.entry())
    return Diacritizer(Tagger.load(EMBEDDED), Adviser(open_system(entry).answer, entry.batch_size))
