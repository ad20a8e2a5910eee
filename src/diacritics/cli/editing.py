"""The commands that edit text: `punctuate` and `correct`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Annotated

import typer

from diacritics.cli.rewriting import Column, FormatOption, Inputs, Job, Literal, Output, Threads, json_lines
from diacritics.errors import InputError

if TYPE_CHECKING:
    from diacritics.tasks.edits import Edit

EditorModel = Annotated[
    str | None, typer.Option(help="A folder that `train` wrote, or a Hub id. By default, the embedded model.")
]
Confidence = Annotated[
    float | None, typer.Option(min=0.5, max=1, help="The least that a correction needs. Higher makes fewer edits.")
]
Found = Iterable[list[tuple[str, list["Edit"]]]]  # batches of lines, each with its edits


def punctuate(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    kind: FormatOption = None,
    column: Column = None,
    model: EditorModel = None,
    threads: Threads = None,
) -> None:
    """Add the missing punctuation after words, and change nothing else."""
    from diacritics.systems import load_punctuator
    from diacritics.tasks.changes import revising

    Job(inputs, text, output, kind, column).run(revising(load_punctuator(model, threads)))


def correct(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show only the changed lines, as [-old-]{+new+}.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="For each line, JSON with its edits.")] = False,
    confidence: Confidence = None,
    kind: FormatOption = None,
    column: Column = None,
    model: EditorModel = None,
    threads: Threads = None,
) -> None:
    """Correct hamza, ta marbuta, typing slips, joined and split words, and the spelling of case."""
    from diacritics.systems import load_corrector
    from diacritics.tasks.changes import revising

    job = Job(inputs, text, output, kind, column)
    if diff and as_json:
        raise InputError("choose either --diff or --json")
    if diff or as_json:
        job.require_plain("--diff" if diff else "--json")
    corrector = load_corrector(model, confidence, threads)
    if diff:
        job.stream(lambda chunks: _as_diff(corrector.find_in_stream(chunks), not output and sys.stdout.isatty()))
    elif as_json:
        job.stream(lambda chunks: _as_json(corrector.find_in_stream(chunks)))
    else:
        job.run(revising(corrector))


def _as_json(found: Found) -> Iterator[str]:
    from diacritics.tasks.edits import apply_edits

    for lines in found:
        yield json_lines(
            {"output": apply_edits(line, edits), "edits": [edit._asdict() for edit in edits]} for line, edits in lines
        )


def _as_diff(found: Found, in_colour: bool) -> Iterator[str]:
    """As git's word diff, after each line's number."""
    from diacritics.tasks.edits import apply_edits

    def shown(edit: "Edit") -> "Edit":
        old, new = f"[-{edit.original}-]", f"{{+{edit.replacement}+}}"
        return edit._replace(
            replacement=typer.style(old, "red") + typer.style(new, "green") if in_colour else old + new
        )

    numbers = count(1)
    for lines in found:
        numbered = ((next(numbers), line, edits) for line, edits in lines)
        yield "".join(
            f"{number}: {apply_edits(line, map(shown, edits)).rstrip()}\n" for number, line, edits in numbered if edits
        )
