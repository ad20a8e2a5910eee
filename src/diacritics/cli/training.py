"""The `train` command."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diacritics.errors import InputError, needs_extra

if TYPE_CHECKING:
    from diacritics.training.run import TrainingRun


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def train(
    corpus: Annotated[Path, typer.Argument(help="A folder that `prepare` wrote.")] = Path("outputs/corpus"),
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model's folder. A run that is in it is resumed.")
    ] = Path("outputs/model"),
    init: Annotated[str | None, typer.Option(help="Start from this model: `embedded`, or a folder.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="By default, one and a half epochs.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0, help="Pause after this long; a rerun resumes.")] = None,
    weight: Annotated[
        list[str] | None, typer.Option(help="PATTERN=N: read the matching sources N times an epoch.")
    ] = None,
    validate: Annotated[list[str] | None, typer.Option(help="A validation set to score along the way.")] = None,
    windows: Annotated[int, typer.Option(min=2, help="Windows of 64 tokens in one step.")] = 64,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="By default, one that suits --init.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Device = Device.auto,
) -> None:
    """Train a letter tagger, export it, and check the export against the trained network."""
    from diacritics.data.benchmarks import locate, read_references
    from diacritics.systems import tagger_folder
    from diacritics.training.recipe import Recipe

    weights = dict(map(_parse_weight, weight or ()))
    recipe = Recipe(steps=steps or 0, windows=windows, learning_rate=learning_rate or 0, seed=seed, weights=weights)
    validation = {path.stem: [row.reference for row in read_references(path)] for path in map(locate, validate or ())}
    if empty := [name for name, references in validation.items() if not any(map(str.strip, references))]:
        raise InputError(f"the validation set {empty[0]} is empty")
    with needs_extra("train", "Training"):
        import onnxscript  # noqa: F401 (the export needs it: better to fail now than after hours)

        from diacritics.training.run import TrainingRun

    print("Counting readings", file=sys.stderr)
    run = TrainingRun(corpus, output, recipe, tagger_folder(init) if init else None, device)
    if run.trainer.step:
        print(f"Resuming from step {run.trainer.step}", file=sys.stderr)
    if not _train_with_progress(run, validation, minutes):
        return print(f"Paused at step {run.trainer.step} of {run.recipe.steps}. Run the same command to go on.")
    print("Exporting", file=sys.stderr)
    agreement = run.export()["export_agreement"]
    print("The export agrees with the network on {same_label:.2%} of {letters:,} letters.".format(**agreement))
    print(f"Wrote {output}")


def _train_with_progress(run: "TrainingRun", validation: dict[str, list[str]], minutes: float | None) -> bool:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        bar, shown = progress.add_task("training", total=run.recipe.steps, completed=run.trainer.step), len(run.log)

        def on_step(loss: float) -> None:
            nonlocal shown
            progress.update(bar, advance=1, description=f"loss {loss:.3f}")
            for row in run.log[shown:]:  # these lines reach a log file, where the bar does not
                console.print("  ".join(f"{name} {value}" for name, value in row.items()))
            shown = len(run.log)

        return run.train(validation, on_step, None if minutes is None else minutes * 60)


def _parse_weight(text: str) -> tuple[str, float]:
    pattern, _, number = text.rpartition("=")
    try:
        weight = float(number)
    except ValueError:
        weight = math.nan
    if not (pattern and 0 <= weight <= 1000):
        raise InputError(f"--weight takes PATTERN=N, with N from 0 to 1000, such as 'modern/*=6'; not {text!r}")
    return pattern, weight
