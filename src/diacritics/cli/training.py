"""The commands that make models: `train` and `average`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from diacritics.choices import Task
from diacritics.cli import training_runs
from diacritics.cli.corpus import require_free
from diacritics.cli.training_runs import DEFAULT_ENCODERS, Size, Texts
from diacritics.errors import needs_extra

if TYPE_CHECKING:
    from diacritics.training.run import TrainingRun

_LARGE, _EDITING, _REWRITER = "The large size", "Punctuation and correction", "Correction at the large size"
_DEFAULTS = ", ".join(f"{name} for {task}" for task, name in DEFAULT_ENCODERS.items())


def _option(panel: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **limits)


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def train(
    corpus: Annotated[
        list[str] | None,
        typer.Argument(
            help="For diacritics, marked text or a folder that `prepare` wrote; by default, outputs/corpus. "
            "For the other tasks, files or folders of well-edited text."
        ),
    ] = None,
    task: Annotated[Task, typer.Option(help="The embedded size learns the last two together.")] = Task.DIACRITICS,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model's folder. A run that is in it is resumed.")
    ] = Path("outputs/model"),
    init: Annotated[str | None, typer.Option(help="Start from this model: `embedded`, or a folder.")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="By default, one and a half epochs; three for a large punctuator.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(min=0, help="Pause after this long; a rerun resumes.")] = None,
    weight: Annotated[
        list[str] | None, typer.Option(help="PATTERN=N: read the matching sources N times an epoch.")
    ] = None,
    validate: Annotated[list[str] | None, typer.Option(help="A validation set to score along the way.")] = None,
    windows: Annotated[int, typer.Option(min=2, help="Windows of 64 tokens, or examples, in one step.")] = 64,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="By default, one that suits --init.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Device = Device.auto,
    size: Annotated[Size | None, typer.Option(help="By default, that of --init, or else embedded.")] = None,
    pairs: Annotated[list[Path] | None, _option(_EDITING, "Texts with made errors, and their corrections.")] = None,
    real_pairs: Annotated[list[Path] | None, _option(_EDITING, "Real writers' texts, and their corrections.")] = None,
    exclude: Annotated[list[str] | None, _option(_EDITING, "A test set of your own to keep out.")] = None,
    benchmarks: Annotated[bool, _option(_EDITING, "Keep out the named correction sets that are at hand.")] = True,
    encoder: Annotated[
        str | None, _option(_LARGE, f"A pretrained model. By default, {_DEFAULTS}.", "--encoder", "--model")
    ] = None,
    frozen_layers: Annotated[int, _option(_LARGE, "How many of its lower layers stay fixed.", min=0)] = 0,
    prune_vocabulary: Annotated[
        bool, _option(_LARGE, "Keep only the subwords that the text uses.", "--prune-vocabulary")
    ] = False,
    most_subwords: Annotated[int | None, _option(_LARGE, "And of those, only the N commonest.", min=1)] = None,
    encoder_layers: Annotated[int | None, _option(_REWRITER, "Keep N layers; --init is the teacher.", min=1)] = None,
    decoder_layers: Annotated[int | None, _option(_REWRITER, "Likewise.", min=1)] = None,
    shared_layers: Annotated[int | None, _option(_REWRITER, "Keep N encoder layers, and repeat them.", min=1)] = None,
) -> None:
    """Train a model, from scratch or from another, and write it to a folder that --model can run."""
    from diacritics.systems import tagger_folder
    from diacritics.training.recipe import Recipe

    base = tagger_folder(init, task) if init else None
    recipe = Recipe(
        steps=steps or 0,
        windows=windows,
        learning_rate=learning_rate or 0,
        seed=seed,
        weights=dict(map(training_runs.parse_weight, weight or ())),
        encoder=training_runs.encoder_of(task, size, encoder, base),
        frozen_layers=frozen_layers,
        prune_vocabulary=prune_vocabulary,
        most_subwords=most_subwords or 0,
        encoder_layers=encoder_layers or 0,
        decoder_layers=decoder_layers or 0,
        shared_layers=shared_layers or 0,
    )
    texts = Texts(corpus or [], pairs or [], real_pairs or [], validate or [], exclude or [], benchmarks)
    training_runs.check_options(task, recipe, texts)
    if task == Task.DIACRITICS:
        run = training_runs.tagger_run(texts, output, recipe, base, device)
    else:
        run = training_runs.editor_run(task, texts, output, recipe, base, device)
    if not run.trainer.is_first_rank:
        run.train(lambda _: None, None if minutes is None else minutes * 60)
        return None
    if run.trainer.step:
        print(f"Resuming from step {run.trainer.step}", file=sys.stderr)
    if not _train_with_progress(run, minutes):
        return print(f"Paused at step {run.trainer.step} of {run.recipe.steps}. Run the same command to go on.")
    print("Exporting", file=sys.stderr)
    if "letters" in (agreement := run.export().get("export_agreement", {})):
        print("The export agrees with the network on {same_label:.2%} of {letters:,} letters.".format(**agreement))
    print(f"Wrote {output}")


def average(
    models: Annotated[list[Path], typer.Argument(help="Large taggers that went on from one --init, with other seeds.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to create.")],
) -> None:
    """Average the weights of large taggers."""
    require_free(output)
    with needs_extra("train", "Averaging"):
        from diacritics.training.large import average_models

    average_models(models, output)
    print(f"Wrote {output}")


def _train_with_progress(run: "TrainingRun", minutes: float | None) -> bool:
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

        return run.train(on_step, None if minutes is None else minutes * 60)
