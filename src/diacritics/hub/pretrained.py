"""Loading the pretrained models that we train further, and the punctuators and rewriters that come of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from diacritics.choices import Task
from diacritics.errors import InputError
from diacritics.hub.layers import repeat_layers
from diacritics.hub.loading import loading
from diacritics.tagger.tagger import MANIFEST, describe_model


@contextmanager
def without_reports() -> Iterator[None]:
    """Or transformers would list a pretraining head as unused."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


def read_config(name: str, task: Task) -> Any:
    """The configuration alone, so that the wrong kind of model is refused before its weights are fetched."""
    if Path(name, MANIFEST).is_file():
        describe_model(Path(name), task)
    with loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_parts(name: str, auto_class: Any, config: Any, has_new_head: bool = False) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    with loading(name), without_reports():
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        options = {"dtype": "float32", "trust_remote_code": False, "ignore_mismatched_sizes": has_new_head}
        model, report = auto_class.from_pretrained(name, config=config, output_loading_info=True, **options)
    repeat_layers(model)
    missing = sorted(dict(model.named_parameters()).keys() & report["missing_keys"])  # they would be random
    if missing := [key for key in missing if not has_new_head or key.startswith(f"{model.base_model_prefix}.")]:
        raise InputError(f"{name} is no complete model: it lacks {len(missing)} weights, such as {missing[0]}")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return model, tokenizer


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def most_subwords(model: Any, tokenizer: Any) -> int:
    """The length of the longest text that the model reads."""
    config = model.config.get_text_config()
    return int(min(getattr(config, "max_position_embeddings", 1 << 20) - 2, tokenizer.model_max_length))
