"""Benchmark Flan-T5-Tashkeel-Small and Glonor-ByT5-Arabic zero-shot: `modal run --detach` this file."""

from diacritics.cloud.zero_shot import create_app

app, run_shard, main = create_app(__file__, "flan_byt5")
