"""The public calls."""

from collections.abc import Iterable, Mapping, Set
from enum import StrEnum
from functools import lru_cache, partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, overload

from diacritics.choices import Format, Style
from diacritics.data.files import create_text, open_bytes, read_chunks, replacing
from diacritics.documents.formats import format_of, mark_column, mark_document, mark_source
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.systems import load_diacritizer
from diacritics.tasks import diacritics as task
from diacritics.tasks.annotation import Annotation
from diacritics.tasks.user_lexicon import UserLexicon
from diacritics.text.marks import remove_common_marks

Place = str | PathLike[str]
Choice = TypeVar("Choice", bound=StrEnum)


class Options(TypedDict, total=False):
    """What `diacritize`, `annotate` and `diacritize_file` all take.

    :param replace: discard the marks that the text has, instead of keeping and following them.
    :param style: `full` (the default), `pausal`, `no-endings`, `light` or `hints`.
    :param lexicon: marked words and phrases that win over the model: a file, a list, or a mapping from bare to marked.
    :param model: a catalogue name, a Hub id, a folder or an endpoint's URL; the embedded model by default.
    :param adapter: a LoRA adapter for a pretrained model: a folder, or a Hub id with any subfolder after it.
    :param decoding: for a generative model, `locked` or `free`.
    :param trust_remote_code: let a pretrained model run code of its own.
    :param threads: how many cores a large input may use; by default all, up to four.
    """

    replace: bool
    style: str
    lexicon: Place | Iterable[str] | None
    model: Place | None
    adapter: Place | None
    decoding: str | None
    trust_remote_code: bool
    threads: int | None


@overload
def diacritize(text: str, *, format: str = ..., **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]
@overload
def diacritize(text: Iterable[str], *, format: str = ..., **options: Unpack[Options]) -> list[str]: ...
def diacritize(text: str | Iterable[str], *, format: str = "text", **options: Unpack[Options]) -> str | list[str]:
    """Add diacritics to Arabic text, and change nothing else.

    :param text: a string, or a list of them; the result has the same shape.
    :param format: `markdown`, `html`, `srt` or `vtt`, to mark only the prose of such a document.
    :param options: replace, style, lexicon, model, adapter, decoding, trust_remote_code, threads: see `Options`.
    """
    texts, kind, (diacritizer, settings) = _as_list(text), _chosen(Format, format), _prepare(options)
    mark = partial(diacritizer.mark_texts, options=settings)
    marked = mark(texts) if kind == Format.TEXT else [mark_source(source, kind, mark) for source in texts]
    return marked[0] if isinstance(text, str) else marked


@overload
def annotate(text: str, **options: Unpack[Options]) -> Annotation: ...  # type: ignore[overload-overlap]
@overload
def annotate(text: Iterable[str], **options: Unpack[Options]) -> list[Annotation]: ...
def annotate(text: str | Iterable[str], **options: Unpack[Options]) -> Annotation | list[Annotation]:
    """What `diacritize` gives, as `output`, with each Arabic word's offsets, confidence and other readings."""
    texts, (diacritizer, settings) = _as_list(text), _prepare(options)
    annotations = diacritizer.annotate_texts(texts, settings)
    return annotations[0] if isinstance(text, str) else annotations


def diacritize_file(
    source: Place, target: Place, *, format: str | None = None, column: str | None = None, **options: Unpack[Options]
) -> None:
    """Mark a text file, a document or one column of a table. `target` appears whole or not at all.

    :param format: `text`, `markdown`, `html`, `srt`, `vtt` or `docx`; by default, what the suffix says.
    :param column: the name of the column to mark, or its number from 1.
    """
    path, (diacritizer, settings) = Path(source), _prepare(options)
    kind = _chosen(Format, format) if format else format_of(path, column)
    if kind == Format.TEXT and not column:
        with create_text(Path(target)) as stream:
            stream.writelines(diacritizer.mark_stream(read_chunks(path), settings))
        return
    mark = partial(diacritizer.mark_texts, options=settings)
    with open_bytes(path) as document:
        marked = mark_column(path, str(column), mark) if column else mark_document(document, path, kind, mark)
    with replacing(Path(target)) as temporary, open_bytes(temporary, "wb") as written:
        written.write(marked)


@overload
def strip(text: str) -> str: ...  # type: ignore[overload-overlap]
@overload
def strip(text: Iterable[str]) -> list[str]: ...
def strip(text: str | Iterable[str]) -> str | list[str]:
    """Remove the marks that `diacritize` writes. Dagger alefs, hamzas and Quranic signs are spelling, and stay."""
    return remove_common_marks(text) if isinstance(text, str) else list(map(remove_common_marks, _as_list(text)))


def _prepare(options: Options) -> tuple[task.Diacritizer, task.Options]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option {unknown.pop()!r}: choose from {', '.join(Options.__annotations__)}")
    model, adapter, threads = options.get("model"), options.get("adapter"), options.get("threads")
    if threads is not None and threads < 1:
        raise InputError("threads must be at least 1")
    style, lexicon = _chosen(Style, options.get("style", "full")), load_lexicon(options.get("lexicon"))
    choice = ModelChoice(
        model=fspath(model) if model else None,
        adapter=fspath(adapter) if adapter else None,
        decoding=options.get("decoding"),
        trust_remote_code=options.get("trust_remote_code") or None,
    )
    return load_diacritizer(choice), task.Options(options.get("replace", False), style, lexicon, threads)


def _chosen(kind: type[Choice], name: str) -> Choice:
    try:
        return kind(name)
    except ValueError:
        raise InputError(f"there is no {kind.__name__.lower()} {name!r}: choose from {', '.join(kind)}") from None


def load_lexicon(given: Place | Iterable[str] | None) -> UserLexicon | None:
    """Read once, and again when it has changed."""
    if given is None:
        return None
    if isinstance(given, str | PathLike):
        if not (path := Path(given)).exists():
            raise InputError(f"there is no lexicon file {given}")
        return _lexicon_in(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
    if isinstance(given, Mapping):
        given = [f"{bare}\t{marked}" for bare, marked in given.items()]
    return _lexicon_of(tuple(_as_list(sorted(given) if isinstance(given, Set) else given)))


@lru_cache(4)
def _lexicon_in(path: Path, *_version: int) -> UserLexicon:
    from diacritics.data.entries import read_entries

    return UserLexicon(read_entries(path))


@lru_cache(4)
def _lexicon_of(entries: tuple[str, ...]) -> UserLexicon:
    return UserLexicon((f"entry {number} of the lexicon", entry) for number, entry in enumerate(entries, 1))


def _as_list(text: object) -> list[str]:
    is_sequence = isinstance(text, Iterable) and not isinstance(text, str | bytes | Mapping | Set)
    texts: list[Any] = list(text) if is_sequence and isinstance(text, Iterable) else [text]
    for item in texts:
        if not isinstance(item, str):
            raise TypeError(f"expected a string or a list of strings, and found {type(item).__name__}")
    return texts
