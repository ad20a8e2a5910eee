"""The study in miniature, on a CPU: SmolLM2-135M at 0, 10, 30 and 50% of a small corpus, LoRA against full.

    python scripts/miniature_study.py MARKED_TEXT...

Run it again to resume. The runs go to outputs/miniature, and their metrics and curves to Reports/miniature.
"""

import os
import random
import shutil
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch

from diacritics.cli import run_alone
from diacritics.cli.study import scale
from diacritics.data.overlap import OverlapSearch
from diacritics.data.sources import find_sources
from diacritics.data.writing import write_table
from diacritics.runs.references import References, input_of, register_of
from diacritics.text.marks import count_vowels

RUNS, REPORT = Path("outputs/miniature"), Path("Reports/miniature")
RECIPES = ["qwen-0.8b", "qwen-0.8b-full"]
RESULTS = ("scaling_", "metrics_", "training_log", "train_test_loss", "run.json", "eval_outputs", "zero-shot")
LENGTHS = range(40, 151)  # of the bare text: this model spends about a token on every letter and mark
TRAINING_ROWS, BENCHMARK_ROWS = 600, 24
SETTINGS = {
    "MODEL_ID": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "TRAIN_DATA": RUNS / "training.csv",
    "BENCHMARK": RUNS / "sadeed-diac-25-short.csv",
    "PROMPT": "tashkeel",  # the shortest
    "EFFECTIVE_BATCH": 4,
    "BATCH": 2,
    "GC": 0,
    "PRECISION": "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32",
    "TEST_SIZE": 8,
    "TRAIN_EVAL_SAMPLE": 0,
    "PREDICT_BATCH": 24,
    "LOG_STEPS": 5,
    "SAVE_STEPS": 25,
}


def write_data(places: list[str]) -> None:
    """Short paragraphs of the benchmark, half from each register; short, fully marked lines of each source."""
    benchmark = References.read("sadeed-diac-25")
    short = [row for row in benchmark.paragraphs if len(input_of(row.reference)) in LENGTHS]
    sample = replace(benchmark, paragraphs=short).probe(BENCHMARK_ROWS).paragraphs
    write_table(SETTINGS["BENCHMARK"], ["domain", "reference"], [[register_of(row), row.reference] for row in sample])

    sources, chance, rows = find_sources(places), random.Random(0), []
    for source in sources:
        lines = [line for line in islice(source.lines(), 100_000) if len(input_of(line)) in LENGTHS]
        lines = [line for line in lines if count_vowels(line) > 3 * len(line.split())]
        rows += chance.sample(lines, min(TRAINING_ROWS // len(sources), len(lines)))
    search = OverlapSearch([row.reference for row in benchmark.paragraphs])
    search.read(rows)
    leaks = set(search.matches().leaking_lines().tolist())
    write_table(SETTINGS["TRAIN_DATA"], ["output"], [[row] for place, row in enumerate(rows) if place not in leaks])


def main(marked_text: list[str]) -> None:
    write_data(marked_text)
    os.environ.update({f"DIAC_{name}": str(value) for name, value in SETTINGS.items()})
    scale(RECIPES, output=RUNS)
    shutil.copytree(RUNS, REPORT, ignore=_all_but_results, dirs_exist_ok=True)
    print(f"Copied the metrics and curves to {REPORT}", file=sys.stderr)


def _all_but_results(folder: str, names: list[str]) -> list[str]:
    """Predictions stay behind, since they hold the benchmark's text."""
    return [name for name in names if not name.startswith(RESULTS) and not (Path(folder) == RUNS and name in RECIPES)]


if __name__ == "__main__":
    main.__doc__ = __doc__
    run_alone(main)
