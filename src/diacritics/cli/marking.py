"""The commands that rewrite text: `diacritize` and `strip`."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diacritics.choices import Format, Style
from diacritics.cli.models import Adapter, BatchSize, DecodingOption, Model, NoDraft, Precision, Prompt, TrustRemoteCode
from diacritics.data.files import create_text, open_bytes, read_chunks, read_pipe, replacing, suffix_of
from diacritics.documents.formats import format_of, mark_column, mark_document, mark_source
from diacritics.documents.passages import Mark
from diacritics.errors import InputError
from diacritics.text.marks import remove_common_marks

if TYPE_CHECKING:
    from diacritics.tasks.annotation import Annotation

Inputs = Annotated[
    list[str] | None, typer.Argument(help="Text, or files to read. With none, or with -, standard input is read.")
]
Literal = Annotated[bool, typer.Option("--text", "-t", help="Take every argument as text, even a file's name.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, once all is done.")]
FormatOption = Annotated[
    Format | None, typer.Option("--format", help="The kind of document. By default, what a file's suffix says.")
]
Column = Annotated[str | None, typer.Option(help="Change only this column of a table: its name, or its number from 1.")]

Input = str | Path | None  # text, a file, or standard input
Change = Callable[[Iterable[str]], Iterable[str]]

_SUFFIXES = "txt|md|markdown|[ct]sv|jsonl?|srt|vtt|x?html?|docx|xlsx|parquet|gz|xz|bz2"
_looks_like_a_path = re.compile(rf"(?i)(?!.*://)(?:.*\.(?:{_SUFFIXES})|[.~]*/[!-~]+)").fullmatch


def diacritize(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    style: Annotated[Style, typer.Option(help="Which marks to write.")] = Style.FULL,
    lexicon: Annotated[Path | None, typer.Option(help="A file of marked words that win over the model.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard the marks that the text has.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="For each line, JSON with its words' confidence and other readings.")
    ] = False,
    kind: FormatOption = None,
    column: Column = None,
    model: Model = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to use. By default all, up to four.")] = None,
    adapter: Adapter = None,
    decoding: DecodingOption = None,
    no_draft: NoDraft = False,
    prompt: Prompt = None,
    precision: Precision = None,
    batch_size: BatchSize = None,
    trust_remote_code: TrustRemoteCode = None,
) -> None:
    """Add diacritics to Arabic text, and change nothing else."""
    from diacritics.api import load_lexicon
    from diacritics.hub.catalogue import ModelChoice
    from diacritics.systems import load_diacritizer
    from diacritics.tasks.diacritics import Options

    given, options = _read_arguments(inputs or ["-"], text), Options(replace, style, load_lexicon(lexicon), threads)
    kind = _format_of(given, kind, column, output)
    if as_json and (column or kind != Format.TEXT):
        raise InputError("--json is for plain text: pass --format text to read a document as that")
    choice = ModelChoice(
        model, adapter, prompt, precision, batch_size, None, trust_remote_code, decoding, False if no_draft else None
    )
    diacritizer = load_diacritizer(choice)
    if as_json:
        _rewrite(given, lambda chunks: map(_json_lines, diacritizer.annotate_stream(chunks, options)), output)
    elif column or kind != Format.TEXT:
        _rewrite_document(given[0], kind, column, partial(diacritizer.mark_texts, options=options), output)
    else:
        _rewrite(given, partial(diacritizer.mark_stream, options=options), output)


def strip(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    kind: FormatOption = None,
    column: Column = None,
) -> None:
    """Remove the marks that `diacritize` writes."""
    given = _read_arguments(inputs or ["-"], text)
    if (kind := _format_of(given, kind, column, output)) != Format.TEXT or column:
        _rewrite_document(given[0], kind, column, lambda texts: list(map(remove_common_marks, texts)), output)
    else:
        _rewrite(given, partial(map, remove_common_marks), output)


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


def _json_lines(annotations: list["Annotation"]) -> str:
    return "".join(json.dumps(annotation.to_dict(), ensure_ascii=False) + "\n" for annotation in annotations)


def _chunks(given: Input) -> Iterator[str]:
    if given is None:
        return read_pipe(sys.stdin.buffer)  # type: ignore[arg-type]
    return read_chunks(given) if isinstance(given, Path) else iter([given])


def _rewrite(given: list[Input], change: Change, output: Path | None) -> None:
    with create_text(output) if output else nullcontext(sys.stdout) as stream:
        last = "\n"
        for one in given:
            if last not in "\r\n":  # two files must not run together on one line
                stream.write(last := "\n")
            for part in filter(None, change(_chunks(one))):
                stream.write(part)
                stream.flush()
                last = part[-1]


def _rewrite_document(given: Input, kind: Format, column: str | None, mark: Mark, output: Path | None) -> None:
    if isinstance(given, str):
        marked = mark_source(given, kind, mark).encode(errors="surrogateescape")
    elif given and column:
        marked = mark_column(given, column, mark)
    else:
        with open_bytes(given) if given else nullcontext(sys.stdin.buffer) as stream:
            marked = mark_document(stream, given or "the input", kind, mark)
    if not output:
        sys.stdout.buffer.write(marked)
        return
    with replacing(output) as temporary, open_bytes(temporary, "wb") as stream:
        stream.write(marked)
