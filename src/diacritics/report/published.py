"""Other people's figures, as `published.toml` records them."""

import tomllib
from pathlib import Path
from typing import Any

from diacritics.scoring.counts import METRICS

PUBLISHED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_PARTS = ("CA", "MSA", "macro", "pooled")


def _rates(entry: dict[str, Any]) -> dict[str, dict[str, float | None]]:
    return {
        part: {metric: None if value == "" else value for metric, value in zip(METRICS, entry[part], strict=True)}
        for part in _PARTS
        if part in entry
    }


def reported_systems() -> list[dict[str, Any]]:
    """In the shape of `results.System`."""
    usual = {"origin": "reported", "source": "study", "test_set": "sadeed-diac-25", "protocol": "corrected"}
    systems = []
    for name, entry in PUBLISHED["systems"].items():
        rates = _rates(entry)
        registers = {part: rates[part] for part in ("CA", "MSA") if part in rates}
        systems.append(usual | entry | rates | {"id": name, "registers": registers})
    return systems


def headline_rows() -> list[list[object]]:
    """The study's main results: a system, a part of the benchmark, and the four metrics."""
    entries = (PUBLISHED["systems"][name] for name in PUBLISHED["headline"])
    return [
        [entry["name"], "mean" if part == "macro" else part, *rates.values()]
        for entry in entries
        for part, rates in _rates(entry).items()
    ]
