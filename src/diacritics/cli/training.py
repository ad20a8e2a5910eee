"""The commands that make taggers: `train` and `average`."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diacritics.cli.corpus import require_free
from diacritics.errors import InputError, needs_extra

if TYPE_CHECKING:
    from diacritics.data.corpus import Corpus
    from diacritics.training.run import TrainingRun

DEFAULT_ENCODER = "UBC-NLP/MARBERTv2"
_LARGE = "The large size"


class Size(StrEnum):
    embedded = "embedded"
    large = "large"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def train(
    corpus: Annotated[Path, typer.Argument(help="A folder that `prepare` wrote, or marked text.")] = Path(
        "outputs/corpus"
    ),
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
    size: Annotated[Size | None, typer.Option(help="By default, that of --init, or else embedded.")] = None,
    encoder: Annotated[
        str | None,
        typer.Option(help=f"A Hub encoder or causal model. By default, {DEFAULT_ENCODER}.", rich_help_panel=_LARGE),
    ] = None,
    frozen_layers: Annotated[
        int, typer.Option(min=0, help="How many of its lower layers stay fixed.", rich_help_panel=_LARGE)
    ] = 0,
) -> None:
    """Train a letter tagger, from scratch or from another, and write it to a folder that --model can run."""
    from diacritics.data.benchmarks import locate, read_references
    from diacritics.systems import tagger_folder
    from diacritics.training.recipe import Recipe

    base = tagger_folder(init) if init else None
    recipe = Recipe(
        steps=steps or 0,
        windows=windows,
        learning_rate=learning_rate or 0,
        seed=seed,
        weights=dict(map(_parse_weight, weight or ())),
        encoder=_encoder_of(size, encoder, base),
        frozen_layers=frozen_layers,
    )
    if frozen_layers and not recipe.encoder:
        raise InputError("--frozen-layers is for --size large")
    validation = {path.stem: [row.reference for row in read_references(path)] for path in map(locate, validate or ())}
    if empty := [name for name, references in validation.items() if not any(map(str.strip, references))]:
        raise InputError(f"the validation set {empty[0]} is empty")
    with needs_extra("train", "Training"):
        import onnxscript  # noqa: F401 (the export needs it: better to fail now than after hours)

        from diacritics.training.tagger_run import TaggerRun

    print("Counting readings", file=sys.stderr)
    run = TaggerRun(_read_corpus(corpus, validation), output, recipe, base, device, validation)
    if not run.trainer.is_first_rank:
        run.train(lambda _: None, None if minutes is None else minutes * 60)
        return None
    if run.trainer.step:
        print(f"Resuming from step {run.trainer.step}", file=sys.stderr)
    if not _train_with_progress(run, minutes):
        return print(f"Paused at step {run.trainer.step} of {run.recipe.steps}. Run the same command to go on.")
    print("Exporting", file=sys.stderr)
    if agreement := run.export().get("export_agreement"):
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


def _encoder_of(size: Size | None, encoder: str | None, base: Path | None) -> str:
    """The pretrained model of a large tagger; nothing for an embedded one."""
    from diacritics.tagger.tagger import describe_model

    inherited = describe_model(base)["recipe"].get("encoder", "") if base else None
    if inherited is None:
        inherited = encoder or DEFAULT_ENCODER * (size == Size.large)
    if encoder not in (None, inherited) or size not in (None, Size.large if inherited else Size.embedded):
        raise InputError("--size, --encoder and --init disagree: only the large size has an encoder; --init sets both")
    return inherited


def _read_corpus(path: Path, validation: dict[str, list[str]]) -> "Corpus":
    from diacritics.data.corpus import MANIFEST, Corpus
    from diacritics.data.prepare import prepare_corpus
    from diacritics.data.sources import find_sources

    if (path / MANIFEST).is_file():
        return Corpus.load(path)
    if not path.exists():
        raise InputError(f"there is no {path}: give marked text, or a folder that `diacritics prepare` wrote")
    sources = ((source.name, source.lines()) for source in find_sources([str(path)]))
    return prepare_corpus(sources, [reference for references in validation.values() for reference in references])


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


def _parse_weight(text: str) -> tuple[str, float]:
    pattern, _, number = text.rpartition("=")
    try:
        weight = float(number)
    except ValueError:
        weight = math.nan
    if not (pattern and 0 <= weight <= 1000):
        raise InputError(f"--weight takes PATTERN=N, with N from 0 to 1000, such as 'modern/*=6'; not {text!r}")
    return pattern, weight
