"""The full fine-tune of Qwen3.5-0.8B on Modal: `modal run --detach` this file."""

from diacritics.cloud.finetuning import create_app

app, train, main = create_app(__file__, "qwen-0.8b-full", "H100", 1)
