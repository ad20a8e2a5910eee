"""Benchmark Qwen3.5-0.8B zero-shot: `modal run --detach` this file."""

from diacritics.cloud.zero_shot import create_app

app, run_shard, main = create_app(__file__, "qwen35_08b_plain")
