"""The public calls."""

from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, overload

from diacritics.errors import InputError
from diacritics.tagger.tagger import EMBEDDED, MANIFEST, Tagger
from diacritics.tasks.diacritics import Diacritizer
from diacritics.text.marks import remove_common_marks

Model = str | PathLike[str] | None


def model_folder(model: Model) -> Path:
    """The folder that `--model` names."""
    if model is None or model == "embedded":
        return EMBEDDED
    if not Path(model).is_dir():
        raise InputError(f"there is no model folder {model}: give one that `diacritics train` wrote, or none")
    return Path(model).resolve()


def load_diacritizer(model: Model = None) -> Diacritizer:
    folder = model_folder(model)
    is_replaceable = folder is not EMBEDDED and (folder / MANIFEST).is_file()
    return _load(folder, (folder / MANIFEST).stat().st_mtime_ns if is_replaceable else 0)


@lru_cache(4)
def _load(folder: Path, _written_at: int) -> Diacritizer:
    return Diacritizer(Tagger.load(folder))


@overload
def diacritize(text: str, *, replace: bool = ..., model: Model = ..., threads: int | None = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def diacritize(
    text: Iterable[str], *, replace: bool = ..., model: Model = ..., threads: int | None = ...
) -> list[str]: ...
def diacritize(
    text: str | Iterable[str], *, replace: bool = False, model: Model = None, threads: int | None = None
) -> str | list[str]:
    """Add diacritics to Arabic text, and change nothing else.

    :param text: a string, or a list of them; the result has the same shape.
    :param replace: discard the marks that the text has, instead of keeping and following them.
    :param model: a folder that `diacritics train` wrote; the embedded model by default.
    :param threads: how many cores a large input may use; by default all, up to eight.
    """
    texts = _as_list(text)
    if threads is not None and threads < 1:
        raise InputError("threads must be at least 1")
    marked = load_diacritizer(model).mark_texts(texts, replace=replace, threads=threads)
    return marked[0] if isinstance(text, str) else marked


@overload
def strip(text: str) -> str: ...  # type: ignore[overload-overlap]
@overload
def strip(text: Iterable[str]) -> list[str]: ...
def strip(text: str | Iterable[str]) -> str | list[str]:
    """Remove the marks that `diacritize` writes. Dagger alefs, hamzas and Quranic signs are spelling, and stay."""
    return remove_common_marks(text) if isinstance(text, str) else list(map(remove_common_marks, _as_list(text)))


def _as_list(text: object) -> list[str]:
    is_sequence = isinstance(text, Iterable) and not isinstance(text, str | bytes | Mapping | Set)
    texts: list[Any] = list(text) if is_sequence and isinstance(text, Iterable) else [text]
    for item in texts:
        if not isinstance(item, str):
            raise TypeError(f"expected a string or a list of strings, and found {type(item).__name__}")
    return texts
