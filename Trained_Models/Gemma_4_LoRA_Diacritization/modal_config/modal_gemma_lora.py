"""LoRA for gemma-4-E4B-it on Modal: `modal run --detach` this file."""

from diacritics.cloud.finetuning import create_app

app, train, main = create_app(__file__, "gemma", "A100-80GB", 3)
