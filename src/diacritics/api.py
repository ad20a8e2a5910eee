"""The public calls."""

from collections.abc import Iterable, Mapping, Set
from os import PathLike, fspath
from typing import Any, TypedDict, Unpack, overload

from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.systems import load_diacritizer
from diacritics.text.marks import remove_common_marks

Place = str | PathLike[str] | None


class Options(TypedDict, total=False):
    replace: bool
    model: Place
    adapter: Place
    trust_remote_code: bool
    threads: int | None


@overload
def diacritize(text: str, **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]
@overload
def diacritize(text: Iterable[str], **options: Unpack[Options]) -> list[str]: ...
def diacritize(
    text: str | Iterable[str],
    *,
    replace: bool = False,
    model: Place = None,
    adapter: Place = None,
    trust_remote_code: bool = False,
    threads: int | None = None,
) -> str | list[str]:
    """Add diacritics to Arabic text, and change nothing else.

    :param text: a string, or a list of them; the result has the same shape.
    :param replace: discard the marks that the text has, instead of keeping and following them.
    :param model: a catalogue name, a Hub id or a folder; the embedded model by default.
    :param adapter: a LoRA adapter for a pretrained model: a folder, or a Hub id with any subfolder after it.
    :param trust_remote_code: let a pretrained model run code of its own.
    :param threads: how many cores a large input may use; by default all, up to four.
    """
    texts = _as_list(text)
    if threads is not None and threads < 1:
        raise InputError("threads must be at least 1")
    choice = ModelChoice(
        model=fspath(model) if model else None,
        adapter=fspath(adapter) if adapter else None,
        trust_remote_code=trust_remote_code or None,
    )
    marked = load_diacritizer(choice).mark_texts(texts, replace=replace, threads=threads)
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
