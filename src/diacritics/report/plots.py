"""Plots of fine-tuning runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from diacritics.data.files import replacing
from diacritics.scoring.counts import METRICS

Records = Sequence[dict[str, Any]]


@contextmanager
def _figure(path: Path, panels: int = 1) -> Iterator[Any]:
    figure = Figure(figsize=(2 + 4.5 * panels, 4), layout="constrained")
    yield figure.subplots(1, panels)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_ylim(bottom=0)
        axes.legend(frameon=False)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)


def plot_losses(history: Records, path: Path) -> None:
    with _figure(path) as axes:
        for key, label in (("loss", "train"), ("eval_loss", "test")):
            if points := [(row["step"], row[key]) for row in history if key in row]:
                axes.plot(*zip(*points, strict=True), marker="o" if len(points) < 30 else "", label=label)
        axes.set(xlabel="step", ylabel="loss per answer token")


def plot_splits(summary: Records, path: Path) -> None:
    width = 0.8 / len(summary)
    with _figure(path) as axes:
        for number, row in enumerate(summary):
            places = [place - 0.4 + (number + 0.5) * width for place in range(len(METRICS))]
            bars = axes.bar(places, [row[metric] for metric in METRICS], width, label=row["split"])
            axes.bar_label(bars, fontsize=7)
        axes.set_xticks(range(len(METRICS)), METRICS)
        axes.set(ylabel="error, %")


def plot_scaling(points: Records, path: Path) -> None:
    with _figure(path, 2) as panels:
        for (model, method), group in groupby(points, lambda point: (point["model"], point["method"])):
            curve = list(group)
            for axes, metric in zip(panels, ("DER_ce", "WER_ce"), strict=True):
                shares = [point["fraction"] * 100 for point in curve]
                axes.plot(shares, [point[metric] for point in curve], marker="o", label=f"{model}, {method}")
                axes.set(xlabel="share of the training data, %", ylabel=f"{metric}, %", xticks=shares)
