"""Ranking systems that were scored on the same references."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from diacritics.errors import InputError
from diacritics.scoring.counts import METRICS, rates
from diacritics.scoring.score import Score
from diacritics.scoring.statistics import p_values


def short_names(paths: Sequence[Path]) -> list[str]:
    """The fewest trailing parts of the paths that tell them apart."""
    parts = [path.resolve().parts for path in paths]
    if len(set(parts)) < len(parts):
        return [f"{path.name} ({number})" for number, path in enumerate(paths, 1)]
    depth = next(n for n in range(1, max(map(len, parts)) + 1) if len({part[-n:] for part in parts}) == len(parts))
    return ["/".join(part[-depth:]) for part in parts]


def leaderboard(scores: dict[str, Score], metric: str, samples: int, seed: int) -> dict[str, Any]:
    """The systems from best to worst, with intervals, and a paired test of every two."""
    if metric not in METRICS:
        raise InputError(f"there is no metric {metric!r}: choose from {', '.join(METRICS)}")
    (first, expected), *others = scores.items()
    for name, score in others:
        if score.checksum != expected.checksum:
            raise InputError(
                f"{name} and {first} have different references ({len(score.counts)} and {len(expected.counts)} "
                "paragraphs), or the same in another order, so their scores cannot be compared"
            )
    ranked = sorted(scores, key=lambda name: float(rates(scores[name].counts.sum(0), metric)))
    tests = {pair: p_values([scores[name].counts for name in pair], samples, seed) for pair in combinations(ranked, 2)}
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


def to_rows(board: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
    metric = board["metric"]
    columns = ["system", *METRICS, f"{metric} low", f"{metric} high", "p vs best", "p vs above"]
    counted = ["altered", "empty", "dropped"]
    rows = [
        [
            system["name"],
            *(system[name] for name in METRICS),
            *system["intervals"][metric],
            *(p and float(f"{p:.2g}") for p in (system["p_vs_best"], system["p_vs_above"])),
            *(system[name] for name in counted),
        ]
        for system in board["systems"]
    ]
    return columns + counted, rows
