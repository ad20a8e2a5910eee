"""The commands that rewrite text: `diacritize` and `strip`."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from diacritics.cli.models import Adapter, BatchSize, Model, Precision, Prompt, TrustRemoteCode
from diacritics.data.files import create_text, read_chunks, read_pipe
from diacritics.errors import InputError
from diacritics.text.marks import remove_common_marks

Inputs = Annotated[
    list[str] | None, typer.Argument(help="Text, or files to read. With none, or with -, standard input is read.")
]
Literal = Annotated[bool, typer.Option("--text", "-t", help="Take every argument as text, even a file's name.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, once all is done.")]

_looks_like_a_path = re.compile(r"(?i)(?!.*://)(?:.*\.(?:txt|md|csv|tsv|jsonl?|srt|html|gz|xz)|[.~]*/[!-~]+)").fullmatch


def diacritize(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard the marks that the text has.")] = False,
    model: Model = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to use. By default all, up to four.")] = None,
    adapter: Adapter = None,
    prompt: Prompt = None,
    precision: Precision = None,
    batch_size: BatchSize = None,
    trust_remote_code: TrustRemoteCode = None,
) -> None:
    """Add diacritics to Arabic text, and change nothing else."""
    from diacritics.hub.catalogue import ModelChoice
    from diacritics.systems import load_diacritizer

    texts = _open_inputs(inputs or ["-"], text)
    choice = ModelChoice(model, adapter, prompt, precision, batch_size, trust_remote_code=trust_remote_code)
    _rewrite(texts, partial(load_diacritizer(choice).mark_stream, replace=replace, threads=threads), output)


def strip(inputs: Inputs = None, text: Literal = False, output: Output = None) -> None:
    """Remove the marks that `diacritize` writes."""
    _rewrite(_open_inputs(inputs or ["-"], text), partial(map, remove_common_marks), output)


def _open_inputs(arguments: list[str], are_text: bool) -> list[Iterable[str]]:
    def open_one(argument: str) -> Iterable[str]:
        if are_text:
            return [argument + "\n"]
        if argument == "-":
            return read_pipe(sys.stdin.buffer)  # type: ignore[arg-type]
        if os.path.exists(argument):  # noqa: PTH110 (Path.exists fails on a long text)
            return read_chunks(Path(argument))
        if _looks_like_a_path(argument):
            raise InputError(f"there is no file {argument} (pass --text if this is the text itself)")
        return [argument + "\n"]

    texts = list(map(open_one, arguments))
    is_unquoted_sentence = all(isinstance(text, list) for text in texts) and " ".join(arguments).split() == arguments
    return [[" ".join(arguments) + "\n"]] if is_unquoted_sentence else texts


def _rewrite(texts: list[Iterable[str]], change: Callable[[Iterable[str]], Iterator[str]], output: Path | None) -> None:
    with create_text(output) if output else nullcontext(sys.stdout) as stream:
        last = "\n"
        for text in texts:
            if last not in "\r\n":  # two files must not run together on one line
                stream.write(last := "\n")
            for part in filter(None, change(text)):
                stream.write(part)
                stream.flush()
                last = part[-1]
