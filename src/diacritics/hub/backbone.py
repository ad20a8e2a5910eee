"""A pretrained model that gives every character of a text a vector which has seen the whole text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from torch import Tensor, nn

from diacritics.arrays import Integers
from diacritics.errors import InputError
from diacritics.hub.layers import freeze_below
from diacritics.hub.loading import loading
from diacritics.hub.pretrained import most_subwords, without_reports
from diacritics.hub.pruning import prune_vocabulary


class Backbone(nn.Module):
    """An encoder reads the text once. A causal model reads it twice, and the second copy counts."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self._tokenizer = model, tokenizer
        config = model.config.get_text_config()
        self.width: int = config.hidden_size
        is_encoder = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        self.is_causal = not is_encoder and type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        positions = most_subwords(model, tokenizer)
        self._most_subwords = positions // 2 - 1 if self.is_causal else positions

    @classmethod
    def load(cls, name: str) -> "Backbone":
        with loading(name), without_reports():
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(name, dtype="float32", trust_remote_code=False)
        if model.config.is_encoder_decoder:
            raise InputError(f"{name} is an encoder with a decoder: choose an encoder alone, or a causal model")
        return cls(model, tokenizer)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def freeze(self, n_layers: int) -> None:
        """Fix all but the upper layers. The table of tokens is most of a multilingual model, and is mostly unused."""
        freeze_below(self.model, n_layers)

    def prune(self, words: Mapping[str, int], most: int) -> None:
        self._tokenizer = prune_vocabulary(self.model, self._tokenizer, words, most)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state

    def tokenise(self, texts: list[str], offsets: Sequence[Integers]) -> tuple[Integers, Integers, Integers, Integers]:
        """Padded ids and their mask; then, for the characters at `offsets`, their subwords and their places in them."""
        encoded = self._tokenizer(texts, return_offsets_mapping=True, truncation=True, max_length=self._most_subwords)
        rows, subwords, steps = encoded["input_ids"], [], []
        for spans, own in zip(map(np.array, encoded["offset_mapping"]), offsets, strict=True):
            real = np.flatnonzero(spans[:, 1] > spans[:, 0])
            # The last subword that starts at or before a character: of two that split it, only that one knows it.
            subwords.append(real[np.maximum(spans[real, 0].searchsorted(own, "right") - 1, 0)])
            steps.append(np.maximum(own - spans[subwords[-1], 0], 0))
        if self.is_causal:
            subwords = [own + len(row) + 1 for own, row in zip(subwords, rows, strict=True)]
            rows = [[*row, self._tokenizer.eos_token_id, *row] for row in rows]
        mask = np.arange(max(map(len, rows))) < np.array([len(row) for row in rows])[:, None]
        ids = np.full(mask.shape, self._tokenizer.pad_token_id or 0)
        ids[mask] = np.concatenate(rows)
        flat = [own + number * mask.shape[1] for number, own in enumerate(subwords)]
        return ids, mask.astype(np.int64), np.concatenate(flat), np.concatenate(steps)
