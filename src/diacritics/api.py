"""The public calls."""

from collections.abc import Iterable, Mapping, Set
from enum import StrEnum
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, overload

from diacritics.choices import Format, Style
from diacritics.data.files import create_text, open_bytes, read_chunks, replacing
from diacritics.documents.change import Change
from diacritics.documents.formats import format_of
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.systems import load_corrector, load_diacritizer, load_punctuator
from diacritics.tasks import diacritics as task
from diacritics.tasks.annotation import Annotation
from diacritics.tasks.changes import marking, restoring, revising
from diacritics.tasks.correction import Corrector
from diacritics.tasks.edits import Edit
from diacritics.tasks.punctuation import Punctuator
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


class EditOptions(TypedDict, total=False):
    """`model` is a folder or a Hub id; by default the embedded editor is used."""

    model: Place | None
    threads: int | None


class CorrectOptions(EditOptions, total=False):
    """`confidence`, from 0.5 to 1, is the least that an edit needs."""

    confidence: float | None


class RestoreOptions(Options, total=False):
    """`model` is the diacritiser's. The words of `lexicon` are not corrected."""

    confidence: float | None
    correction_model: Place | None
    punctuation_model: Place | None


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
    return _changed(text, format, marking(*_prepare(options)))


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
    _change_file(source, target, format, column, marking(*_prepare(options)))


@overload
def punctuate(text: str, *, format: str = ..., **options: Unpack[EditOptions]) -> str: ...  # type: ignore[overload-overlap]
@overload
def punctuate(text: Iterable[str], *, format: str = ..., **options: Unpack[EditOptions]) -> list[str]: ...
def punctuate(text: str | Iterable[str], *, format: str = "text", **options: Unpack[EditOptions]) -> str | list[str]:
    """Add . ، ؟ ! : ؛ and the dash after words, and change nothing else. It takes `model` and `threads`."""
    return _changed(text, format, revising(_punctuator(options)))


@overload
def correct(text: str, *, format: str = ..., **options: Unpack[CorrectOptions]) -> str: ...  # type: ignore[overload-overlap]
@overload
def correct(text: Iterable[str], *, format: str = ..., **options: Unpack[CorrectOptions]) -> list[str]: ...
def correct(text: str | Iterable[str], *, format: str = "text", **options: Unpack[CorrectOptions]) -> str | list[str]:
    """Correct spelling, where the model is sure enough. It takes `confidence`, `model` and `threads`."""
    return _changed(text, format, revising(_corrector(options)))


@overload
def find_edits(text: str, **options: Unpack[CorrectOptions]) -> list[Edit]: ...  # type: ignore[overload-overlap]
@overload
def find_edits(text: Iterable[str], **options: Unpack[CorrectOptions]) -> list[list[Edit]]: ...
def find_edits(text: str | Iterable[str], **options: Unpack[CorrectOptions]) -> list[Edit] | list[list[Edit]]:
    """What `correct` would change, each with its offsets, kind and confidence. `apply_edits` makes the changes."""
    found = _corrector(options).find_edits(_as_list(text))
    return found[0] if isinstance(text, str) else found


@overload
def restore(text: str, *, format: str = ..., **options: Unpack[RestoreOptions]) -> str: ...  # type: ignore[overload-overlap]
@overload
def restore(text: Iterable[str], *, format: str = ..., **options: Unpack[RestoreOptions]) -> list[str]: ...
def restore(text: str | Iterable[str], *, format: str = "text", **options: Unpack[RestoreOptions]) -> str | list[str]:
    """Correct, punctuate and diacritise. It takes the options of `diacritize`, and those of `RestoreOptions`."""
    return _changed(text, format, restoring_with(**options))


def punctuate_file(
    source: Place,
    target: Place,
    *,
    format: str | None = None,
    column: str | None = None,
    **options: Unpack[EditOptions],
) -> None:
    """As `diacritize_file`, for `punctuate`."""
    _change_file(source, target, format, column, revising(_punctuator(options)))


def correct_file(
    source: Place,
    target: Place,
    *,
    format: str | None = None,
    column: str | None = None,
    **options: Unpack[CorrectOptions],
) -> None:
    """As `diacritize_file`, for `correct`."""
    _change_file(source, target, format, column, revising(_corrector(options)))


def restore_file(
    source: Place,
    target: Place,
    *,
    format: str | None = None,
    column: str | None = None,
    **options: Unpack[RestoreOptions],
) -> None:
    """As `diacritize_file`, for `restore`."""
    _change_file(source, target, format, column, restoring_with(**options))


@overload
def strip(text: str) -> str: ...  # type: ignore[overload-overlap]
@overload
def strip(text: Iterable[str]) -> list[str]: ...
def strip(text: str | Iterable[str]) -> str | list[str]:
    """Remove the marks that `diacritize` writes. Dagger alefs, hamzas and Quranic signs are spelling, and stay."""
    return remove_common_marks(text) if isinstance(text, str) else list(map(remove_common_marks, _as_list(text)))


def _changed(text: str | Iterable[str], format: str, change: Change) -> str | list[str]:
    changed = change.of_sources(_as_list(text), _chosen(Format, format))
    return changed[0] if isinstance(text, str) else changed


def _change_file(source: Place, target: Place, format: str | None, column: str | None, change: Change) -> None:
    path = Path(source)
    kind = _chosen(Format, format) if format else format_of(path, column)
    if kind == Format.TEXT and not column:
        with create_text(Path(target)) as stream:
            stream.writelines(change.of_stream(read_chunks(path)))
        return
    changed = change.of_file(path, kind, column and str(column))
    with replacing(Path(target)) as temporary, open_bytes(temporary, "wb") as written:
        written.write(changed)


def _check(options: Mapping[str, Any], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"there is no option {unknown.pop()!r}: choose from {', '.join(known.__annotations__)}")
    if options.get("threads") is not None and options["threads"] < 1:
        raise InputError("threads must be at least 1")


def _name_of(place: Place | None) -> str | None:
    return fspath(place) if place else None


def _punctuator(options: EditOptions) -> Punctuator:
    _check(options, EditOptions)
    return load_punctuator(_name_of(options.get("model")), options.get("threads"))


def _corrector(options: CorrectOptions) -> Corrector:
    _check(options, CorrectOptions)
    return load_corrector(_name_of(options.get("model")), options.get("confidence"), options.get("threads"))


def restoring_with(**options: Unpack[RestoreOptions]) -> Change:
    diacritizer, settings = _prepare(options, RestoreOptions)
    corrector = load_corrector(_name_of(options.get("correction_model")), options.get("confidence"), settings.threads)
    punctuator = load_punctuator(_name_of(options.get("punctuation_model")), settings.threads)
    return restoring(corrector, punctuator, marking(diacritizer, settings), settings)


def _prepare(options: Options, known: type = Options) -> tuple[task.Diacritizer, task.Options]:
    _check(options, known)
    style, lexicon = _chosen(Style, options.get("style", "full")), load_lexicon(options.get("lexicon"))
    choice = ModelChoice(
        model=_name_of(options.get("model")),
        adapter=_name_of(options.get("adapter")),
        decoding=options.get("decoding"),
        trust_remote_code=options.get("trust_remote_code") or None,
    )
    return load_diacritizer(choice), task.Options(options.get("replace", False), style, lexicon, options.get("threads"))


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
