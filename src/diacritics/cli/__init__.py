"""The `diacritics` command. Each command imports what it needs when it runs, so that the others start quickly."""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from diacritics import __version__
from diacritics.cli import corpus, editing, grading, marking, models, reporting, serving, study, training
from diacritics.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Restore text": (
        marking.diacritize,
        editing.punctuate,
        editing.correct,
        marking.restore,
        marking.strip,
        serving.serve,
    ),
    "Grade systems": (
        models.benchmark,
        models.models,
        grading.score,
        grading.compare,
        grading.analyze,
        reporting.report,
    ),
    "Train models": (corpus.audit, corpus.prepare, training.train, training.average, study.finetune, study.scale),
}
for panel, functions in _COMMANDS.items():
    for function in functions:
        app.command(rich_help_panel=panel)(function)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Restore the spelling, punctuation and diacritics of written Arabic, and grade any system that does."""


def main() -> None:
    run(app, "diacritics")


def run_alone(function: Callable[..., None]) -> None:
    """Run one function as a script's whole command line."""
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command()(function)
    run(command)


def run(command: typer.Typer, name: str | None = None) -> None:
    """Run a command, with a message in place of a traceback for what a user can mend."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads would slow the start
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")  # type: ignore[union-attr]
    try:
        command(prog_name=name)
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
