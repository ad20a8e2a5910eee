"""Benchmark Qwen3.5-4B, Qwen3.5-9B and gemma-4-E4B-it zero-shot. See --help."""

from diacritics.cli import run_alone
from diacritics.cli.study import zero_shot_on_slurm

if __name__ == "__main__":
    run_alone(zero_shot_on_slurm)
