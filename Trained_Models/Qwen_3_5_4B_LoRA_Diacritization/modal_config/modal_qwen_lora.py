"""LoRA for Qwen3.5-4B on Modal: `modal run --detach` this file."""

from diacritics.cloud.finetuning import create_app

app, train, main = create_app(__file__, "qwen", "A100-80GB", 3)
