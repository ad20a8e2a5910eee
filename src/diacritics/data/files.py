"""Opening text files as people save them, and writing files whole or not at all."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from diacritics.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
_SAMPLE_BYTES = 1 << 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1256")
_ARABIC_IN_UTF_8 = re.compile(rb"(?:[\xd8\xd9][\x80-\xbf]){3}").search


def suffix_of(path: Path) -> str:
    """The suffix that tells a file's format, under any compression: `.csv` for `a.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def encoding_of(sample: bytes, name: object) -> str:
    import chardet

    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    if not found["encoding"]:
        raise InputError(f"{name} is not a text file")
    # Any bytes are valid Windows-1256, so damaged UTF-8 would be read as gibberish instead of being refused.
    return "utf-8" if found["encoding"] == "Windows-1256" and _ARABIC_IN_UTF_8(sample) else found["encoding"]


def open_bytes(path: Path, mode: str = "rb") -> Any:
    """Compressed if its suffix says so."""
    return _OPENERS.get(path.suffix.lower(), open)(path, mode)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A file in UTF-8, UTF-16 or Windows-1256, compressed or not, with its line ends as they are."""
    with reading(path), open_bytes(path) as raw:
        buffered = io.BufferedReader(raw, _SAMPLE_BYTES)
        yield io.TextIOWrapper(buffered, encoding_of(buffered.peek(), path), newline="")


def read_lines(path: Path) -> Iterator[str]:
    with open_text(path) as stream:
        for line in stream:
            yield line.rstrip("\r\n")


def read_chunks(path: Path) -> Iterator[str]:
    with open_text(path) as stream:
        yield from iter(lambda: stream.read(_SAMPLE_BYTES), "")


def read_pipe(stream: io.BufferedReader) -> Iterator[str]:
    """Text as soon as it arrives. The first line tells the encoding."""
    first = stream.readline(_SAMPLE_BYTES)
    with reading("the input"):
        chunks = chain([first], iter(lambda: stream.read1(_SAMPLE_BYTES), b""))
        yield from codecs.iterdecode(chunks, encoding_of(first, "the input"))


@contextmanager
def create_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file that appears when it is complete, compressed if its suffix says so."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    with replacing(path) as temporary, opener(temporary, "wt", encoding=encoding, newline="") as stream:
        yield stream


@contextmanager
def reading(name: object, *more_errors: type[Exception]) -> Iterator[None]:
    """Turn the ways in which a file can be damaged into an error that names it."""
    damage: tuple[type[Exception], ...] = (EOFError, lzma.LZMAError, gzip.BadGzipFile, zlib.error, *more_errors)
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not valid {error.encoding} throughout: save it again as UTF-8") from error
    except damage as error:
        raise InputError(f"cannot read {name}: {error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path, for a file or a folder, that takes the place of `path` if the block succeeds."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # a device or a pipe
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(4).hex()}.{path.name}")  # machines that share a disk may share a pid
    try:
        yield temporary
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        temporary.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    with create_text(path) as stream:
        print(json.dumps(content, ensure_ascii=False, indent=2), file=stream)


def read_manifest(path: Path, kind: str, newest_format: int) -> dict[str, Any]:
    """The JSON file that describes one of our folders, checked against the formats that this release reads."""
    if not path.is_file():
        raise InputError(f"{path.parent} is not a {kind}: it has no {path.name}")
    try:
        manifest: dict[str, Any] = json.loads(path.read_text("utf-8"))
        too_new = manifest["format"] > newest_format
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or does not describe a {kind}") from error
    if too_new:
        raise InputError(f"{path.parent} has format {manifest['format']}: upgrade diacritics to open it")
    return manifest
