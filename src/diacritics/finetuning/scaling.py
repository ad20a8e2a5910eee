"""A scaling curve: each point is a run in processes of its own, so that it frees its memory and resumes alone."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from diacritics.errors import InputError
from diacritics.finetuning.settings import Settings, read_settings
from diacritics.hub.catalogue import ModelChoice, label_of
from diacritics.report.plots import plot_scaling
from diacritics.runs.folder import read_run, write_records
from diacritics.scoring.counts import METRICS


def launch(recipe: str, processes: int, variables: dict[str, str]) -> None:
    """Run `diacritics finetune` under torchrun."""
    torchrun = ["torch.distributed.run", "--standalone", f"--nproc_per_node={processes}", "-m"] if processes > 1 else []
    _call([*torchrun, "diacritics", "finetune", recipe], variables)


def _call(module_and_arguments: list[str], variables: dict[str, str]) -> None:
    command = [sys.executable, "-m", *module_and_arguments]
    if subprocess.call(command, env=os.environ | variables, stdout=sys.stderr.fileno()):
        raise InputError(f"`{' '.join(module_and_arguments)}` failed: see its messages above")


def tag_of(fraction: float) -> str:
    return f"{fraction * 100:g}pct"


def run_curves(recipes: list[str], fractions: str, processes: int, root: Path) -> list[dict[str, Any]]:
    shares = _parse(fractions)
    read_settings(recipes[0], 1)  # it may move the cache, which torch's libraries read on import

    import torch

    processes = processes or max(torch.cuda.device_count(), 1)
    all_settings = {recipe: read_settings(recipe, processes) for recipe in recipes}
    points = []
    for recipe, settings in all_settings.items():
        for share in shares:
            if share:
                variables = {"TRAIN_FRACTION": share, "RUN_TAG": tag_of(share), "OUTPUT_ROOT": root / recipe}
                launch(recipe, processes, {f"DIAC_{name}": str(value) for name, value in variables.items()})
                folder = root / recipe / f"eval_outputs-{tag_of(share)}"
            else:
                folder = _zero_shot(settings, root, torch.cuda.is_available())
            points.append(_point(settings, share, read_run(folder)))
            write_records(root / "scaling_curve.csv", points)
    plot_scaling(points, root / "scaling_curve.png")
    return points


def _parse(fractions: str) -> list[float]:
    try:
        shares = sorted(set(map(float, fractions.split(","))))
    except ValueError:
        shares = []
    if not shares or not all(0 <= share <= 1 for share in shares):
        raise InputError(f"--fractions takes numbers from 0 to 1, separated by commas, not {fractions!r}")
    return shares


def _zero_shot(settings: Settings, root: Path, has_gpu: bool) -> Path:
    """The base model under the prompt, precision and limits of the other points."""
    contract, folder = settings.contract(has_gpu), root / f"zero-shot-{label_of(settings.base_model)}"
    choice = ModelChoice(prompt=contract.prompt, precision=contract.precision, batch_size=settings.predict_batch)
    options = replace(choice, max_new_tokens=contract.max_new_tokens).options()
    options |= {"model": settings.base_model, "probe": settings.benchmark_size or 0, "output": folder}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    _call(
        ["diacritics", "benchmark", settings.benchmark, *flags, *["--trust-remote-code"] * settings.trust_remote_code],
        {},
    )
    return folder


def _point(settings: Settings, share: float, run: dict[str, Any]) -> dict[str, Any]:
    scores = run["scores"]
    return {
        "model": label_of(settings.base_model),
        "method": settings.recipe.contract.method,
        "fraction": share,
        "train_rows": run.get("training", {}).get("train_rows", 0),
        **{metric: scores[metric] for metric in METRICS},
        **{f"DER_ce_{name}": group["DER_ce"] for name, group in scores.get("groups", {}).items()},
        "n_examples": scores["paragraphs"],
        "n_altered": scores["altered"],
        "n_truncated": run["cut_off"],
    }
