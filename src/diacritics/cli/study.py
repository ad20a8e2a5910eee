"""The study's pipeline: `finetune`, `scale`, and what the scripts under `Tested_Models` and `Trained_Models` run."""

from pathlib import Path
from typing import Annotated

import typer

from diacritics.cli.models import ShardOption
from diacritics.cli.output import print_records
from diacritics.errors import needs_extra

_RECIPES = "gemma, qwen, qwen-0.8b or qwen-0.8b-full"


def finetune(recipe: Annotated[str, typer.Argument(help=f"{_RECIPES}.")]) -> None:
    """Fine-tune a language model under the fairness contract, and score it. DIAC_* variables hold the settings."""
    with needs_extra("train", "Fine-tuning"):
        from diacritics.finetuning.settings import read_settings

        settings = read_settings(recipe)  # before the libraries that take seconds to import

        from diacritics.finetuning.run import run_finetuning

    if finished := run_finetuning(settings):
        folder, rows = finished
        print_records([{name: cell for name, cell in row.items() if name != "signature"} for row in rows])
        print(f"\nWrote {settings.model_folder} and {folder}")


def scale(
    recipes: Annotated[list[str], typer.Argument(help=f"One curve for each: {_RECIPES}.")],
    fractions: Annotated[str, typer.Option(help="Shares of the training data; 0 is zero-shot.")] = "0,0.1,0.3,0.5",
    processes: Annotated[int, typer.Option(min=0, help="Ranks under torchrun. By default, one for each GPU.")] = 0,
    output: Annotated[
        Path, typer.Option("--output", "-o", envvar="DIAC_OUTPUT_ROOT", help="The folder of all the runs.")
    ] = Path("outputs/scaling"),
) -> None:
    """Fine-tune on nested shares of the data, and plot the scores. The same command again resumes."""
    with needs_extra("train", "Fine-tuning"):
        from diacritics.finetuning.scaling import run_curves

    print_records(run_curves(recipes, fractions, processes, output))
    print(f"\nWrote {output}")


def zero_shot_on_slurm(
    probe: Annotated[int, typer.Option(min=0, help="Take only this many paragraphs, half from each register.")] = 0,
    only: Annotated[str, typer.Option(help="Run only these of the models, separated by commas.")] = "",
    model: Annotated[str, typer.Option(help="Run this model instead.")] = "",
    max_new_tokens: Annotated[int, typer.Option(min=0, help="A fixed limit, such as the study's 512.")] = 0,
    shard: ShardOption = "0/1",
) -> None:
    """Benchmark Qwen3.5-4B, Qwen3.5-9B and gemma-4-E4B-it zero-shot on SadeedDiac-25, into sadeed_outputs/."""
    from diacritics.runs.predicting import Shard
    from diacritics.runs.suites import SLURM, SuiteRun

    suite = SuiteRun(name=SLURM, probe=probe, only=only, model=model, max_new_tokens=max_new_tokens)
    if results := suite.finish(*suite.predict(Shard.parse(shard))):
        print_records(results)
    print(f"Wrote {suite.folder()}" if results else "This shard is done; the last one to finish writes the results.")


def finetune_script(recipe: str) -> None:
    """The whole of a training script."""
    from diacritics.cli import run_alone

    def command() -> None:
        finetune(recipe)

    command.__doc__ = finetune.__doc__
    run_alone(command)
