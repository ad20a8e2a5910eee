"""Benchmark Fine-Tashkeel and Tashkeel-350M-v2 zero-shot: `modal run --detach` this file."""

from diacritics.cloud.zero_shot import create_app

app, run_shard, main = create_app(__file__, "small_models")
