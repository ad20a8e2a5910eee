"""What the commands that rewrite text share: their inputs, and where the result goes."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from diacritics.choices import Format
from diacritics.data.files import create_text, open_bytes, read_chunks, read_pipe, replacing, suffix_of
from diacritics.documents.change import Change
from diacritics.documents.formats import format_of, mark_document
from diacritics.errors import InputError

Inputs = Annotated[
    list[str] | None, typer.Argument(help="Text, or files to read. With none, or with -, standard input is read.")
]
Literal = Annotated[bool, typer.Option("--text", "-t", help="Take every argument as text, even a file's name.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, once all is done.")]
FormatOption = Annotated[
    Format | None, typer.Option("--format", help="The kind of document. By default, what a file's suffix says.")
]
Column = Annotated[str | None, typer.Option(help="Change only this column of a table: its name, or its number from 1.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Cores to use. By default all, up to four.")]

Input = str | Path | None  # text, a file, or standard input

_SUFFIXES = "txt|md|markdown|[ct]sv|jsonl?|srt|vtt|x?html?|docx|xlsx|parquet|gz|xz|bz2"
_looks_like_a_path = re.compile(rf"(?i)(?!.*://)(?:.*\.(?:{_SUFFIXES})|[.~]*/[!-~]+)").fullmatch


class Job:
    """A command's inputs and output, checked before any model is loaded."""

    def __init__(
        self, inputs: list[str] | None, are_text: bool, output: Path | None, kind: Format | None, column: str | None
    ) -> None:
        self._given, self._output, self._column = _read_arguments(inputs or ["-"], are_text), output, column
        self._kind = _format_of(self._given, kind, column, output)
        self.is_plain = self._kind == Format.TEXT and not column

    def require_plain(self, option: str) -> None:
        if not self.is_plain:
            raise InputError(f"{option} is for plain text: pass --format text to read a document as that")

    def run(self, change: Change) -> None:
        if self.is_plain:
            return self.stream(change.of_stream)
        if isinstance(given := self._given[0], str):
            changed = change.of_sources([given], self._kind)[0].encode(errors="surrogateescape")
        elif given:
            changed = change.of_file(given, self._kind, self._column)
        else:
            changed = mark_document(sys.stdin.buffer, "the input", self._kind, change.of_texts, change.across_cues)
        if not self._output:
            sys.stdout.buffer.write(changed)
            return None
        with replacing(self._output) as temporary, open_bytes(temporary, "wb") as stream:
            stream.write(changed)

    def stream(self, change: Callable[[Iterable[str]], Iterable[str]]) -> None:
        with create_text(self._output) if self._output else nullcontext(sys.stdout) as stream:
            last = "\n"
            for one in self._given:
                if last not in "\r\n":  # two files must not run together on one line
                    stream.write(last := "\n")
                for part in filter(None, change(_chunks(one))):
                    stream.write(part)
                    stream.flush()
                    last = part[-1]


def json_lines(records: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _read_arguments(arguments: list[str], are_text: bool) -> list[Input]:
    def read(argument: str) -> Input:
        if not are_text:
            if argument == "-":
                return None
            if os.path.exists(argument):  # noqa: PTH110 (Path.exists fails on a long text)
                return Path(argument)
            if _looks_like_a_path(argument):
                raise InputError(f"there is no file {argument} (pass --text if this is the text itself)")
        return argument.encode(errors="surrogateescape").decode(errors="surrogateescape") + "\n"  # in any locale

    given = list(map(read, arguments))
    is_unquoted_sentence = all(isinstance(one, str) for one in given) and " ".join(arguments).split() == arguments
    return [" ".join(str(one)[:-1] for one in given) + "\n"] if is_unquoted_sentence else given


def _format_of(given: list[Input], asked: Format | None, column: str | None, output: Path | None) -> Format:
    kinds = {asked or (format_of(one, column) if isinstance(one, Path) else Format.TEXT) for one in given}
    if len(given) > 1 and (column or kinds != {Format.TEXT}):
        raise InputError("give one document or table at a time, or pass --format text to join them as plain text")
    if column and not isinstance(given[0], Path):
        raise InputError("--column needs a table in a file")
    suffix = suffix_of(given[0]) if isinstance(given[0], Path) else ""
    is_binary = Format.DOCX in kinds or suffix in (".xlsx", ".parquet")
    if is_binary and not output and sys.stdout.isatty():
        raise InputError("the result is no text: name its file with --output")
    if output and (wanted := suffix_of(output)) != suffix:
        is_converted = wanted in (".docx", ".xlsx", ".parquet") or (is_binary and wanted in (".txt", ".csv", ".md"))
        if is_converted and not (asked == Format.DOCX and wanted == ".docx"):
            raise InputError(f"the output keeps the format of the input, so it cannot be {output}")
    return kinds.pop()


def _chunks(given: Input) -> Iterator[str]:
    if given is None:
        return read_pipe(sys.stdin.buffer)  # type: ignore[arg-type]
    return read_chunks(given) if isinstance(given, Path) else iter([given])
