"""Benchmark gemma-3-1b-pt-10k-diacritization zero-shot: `modal run --detach` this file."""

from diacritics.cloud.zero_shot import create_app

app, run_shard, main = create_app(__file__, "gemma3_1b")
