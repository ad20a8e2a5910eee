"""Ranking systems that were scored on the same references."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from diacritics.choices import Task
from diacritics.errors import InputError
from diacritics.scoring.correction import CorrectionScore
from diacritics.scoring.counts import METRICS
from diacritics.scoring.editing import EditingScore
from diacritics.scoring.punctuation import KINDS
from diacritics.scoring.score import Score
from diacritics.scoring.statistics import p_values

RANKED_BY = {Task.DIACRITICS: "DER_ce", Task.PUNCTUATION: "macro_F1", Task.CORRECTION: "F0.5"}
SHOWN = {
    Task.DIACRITICS: tuple(METRICS),
    Task.PUNCTUATION: tuple(f"{kind}_F1" for kind in (*KINDS, "macro")),
    Task.CORRECTION: tuple(CorrectionScore.measures),
}
_LOWER_IS_BETTER = (*METRICS, "WER_before", "WER_after", "clean_changed")


def short_names(paths: Sequence[Path]) -> list[str]:
    """The fewest trailing parts of the paths that tell them apart."""
    parts = [path.resolve().parts for path in paths]
    if len(set(parts)) < len(parts):
        return [f"{path.name} ({number})" for number, path in enumerate(paths, 1)]
    depth = next(n for n in range(1, max(map(len, parts)) + 1) if len({part[-n:] for part in parts}) == len(parts))
    return ["/".join(part[-depth:]) for part in parts]


def leaderboard(scores: Mapping[str, Score | EditingScore], metric: str, samples: int, seed: int) -> dict[str, Any]:
    """The systems from best to worst, with intervals, and a paired test of every two."""
    (first, expected), *others = scores.items()
    if metric not in (measures := expected.measures):
        raise InputError(f"there is no metric {metric!r}: choose from {', '.join(measures)}")
    for name, score in others:
        if score.protocol != expected.protocol:
            raise InputError(f"{name} is scored as {score.protocol} and {first} as {expected.protocol}: these differ")
        if score.checksum != expected.checksum:
            raise InputError(
                f"{name} and {first} have different references ({len(score.counts)} and {len(expected.counts)} "
                "paragraphs), or the same in another order, so their scores cannot be compared"
            )
    figures = {name: float(measures[metric](score.counts.sum(0))) for name, score in scores.items()}
    ranked = sorted(scores, key=figures.__getitem__, reverse=metric not in _LOWER_IS_BETTER)
    tests = {
        pair: p_values([scores[name].counts for name in pair], samples, seed, measures)
        for pair in combinations(ranked, 2)
    }
    return {
        "signature": expected.signature,
        "metric": metric,
        "samples": samples,
        "seed": seed,
        "systems": [
            {
                "name": name,
                **scores[name].to_dict(),
                "intervals": scores[name].intervals(samples, seed),
                "p_vs_best": tests[ranked[0], name][metric] if place else None,
                "p_vs_above": tests[ranked[place - 1], name][metric] if place else None,
            }
            for place, name in enumerate(ranked)
        ],
        "pairs": [{"better": better, "worse": worse, "p_values": found} for (better, worse), found in tests.items()],
    }


def to_rows(board: dict[str, Any], shown: Sequence[str] = SHOWN[Task.DIACRITICS]) -> tuple[list[str], list[list[Any]]]:
    metric = board["metric"]
    shown = shown if metric in shown else [*shown, metric]
    columns = ["system", *shown, f"{metric} low", f"{metric} high", "p vs best", "p vs above"]
    counted = [name for name in ("altered", "empty", "dropped") if name in board["systems"][0]]
    rows = [
        [
            system["name"],
            *(system[name] for name in shown),
            *system["intervals"][metric],
            *(p and float(f"{p:.2g}") for p in (system["p_vs_best"], system["p_vs_above"])),
            *(system[name] for name in counted),
        ]
        for system in board["systems"]
    ]
    return columns + counted, rows
