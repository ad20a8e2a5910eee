"""A pretrained token classifier that restores punctuation: Naqta, or a model trained by its recipe.

As Naqta does, it reads words alone, normalised, and labels the first subword of each.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from diacritics.arrays import Floats, Integers
from diacritics.choices import Task
from diacritics.errors import InputError
from diacritics.hub.pretrained import best_device, load_parts, most_subwords, read_config
from diacritics.tagger.windows import score_in_windows
from diacritics.text.letters import PERSIAN_YEH, WASLA
from diacritics.text.punctuation import CLOSERS, LABELS, PUNCTUATION

FOCUS = 2.0  # the exponent of Naqta's focal loss
_NO_MARK = "O"
_NORMALISED = str.maketrans(f"أإآ{WASLA}ى{PERSIAN_YEH}", "اااايي")
_LABEL_OF = {name: LABELS.index(mark) for name, mark in zip("O0,?;", ("", "", *"،؟؛"), strict=True)}
_LABEL_OF |= {mark: label for label, mark in enumerate(LABELS)}
_TRAILERS = CLOSERS | {"%"}
_LONGEST_WORD = 24  # letters; so that no word crowds the others out of a window
_WORDS_AT_ONCE = {"cpu": 512, "cuda": 8192}


def normalised(form: str) -> str:
    """What the model reads of a token: nothing of a mark or another symbol."""
    return form[:_LONGEST_WORD].translate(_NORMALISED) if form.isalnum() else ""


class PretrainedPunctuator:
    wants_threads = False

    def __init__(self, model: Any, tokenizer: Any) -> None:
        if not tokenizer.is_fast:
            raise InputError(
                f"{model.name_or_path} has no fast tokenizer, which is needed to find each word's subwords"
            )
        self.model, self.tokenizer = model, tokenizer

    @classmethod
    def load(cls, name: str) -> "PretrainedPunctuator":
        config = read_config(name, Task.PUNCTUATION)
        names = list(config.id2label.values())
        if not all(name in _LABEL_OF for name in names) or not any(map(_LABEL_OF.get, names)):
            raise InputError(
                f"{name} is no punctuation model: its labels are {', '.join(names[:8])}, "
                f"not {_NO_MARK} and some of {' '.join(PUNCTUATION)}"
            )
        model, tokenizer = load_parts(name, transformers.AutoModelForTokenClassification, config)
        return cls(model.to(best_device()), tokenizer)

    @classmethod
    def untrained(cls, encoder: str) -> "PretrainedPunctuator":
        """A pretrained encoder under a new layer."""
        config = read_config(encoder, Task.PUNCTUATION)
        if config.is_encoder_decoder or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise InputError(f"{encoder} is a {config.model_type} model: punctuation needs an encoder, such as XLM-R")
        config.id2label = dict(enumerate([_NO_MARK, *PUNCTUATION]))
        config.label2id = {name: label for label, name in config.id2label.items()}
        return cls(*load_parts(encoder, transformers.AutoModelForTokenClassification, config, has_new_head=True))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def tokenise(self, rows: Sequence[Sequence[str]]) -> tuple[dict[str, Tensor], Tensor]:
        """The model's inputs, and each word's first subword among all of them; -1 for a word that has none."""
        limit = most_subwords(self.model, self.tokenizer)
        texts = [" ".join(filter(None, row)) for row in rows]
        encoded = self.tokenizer(texts, padding=True, truncation=True, max_length=limit, return_offsets_mapping=True)
        firsts = []
        for number, (row, spans) in enumerate(zip(rows, np.array(encoded["offset_mapping"]), strict=True)):
            real = np.flatnonzero(spans[:, 1] > spans[:, 0])
            sizes = np.array([len(word) + bool(word) for word in row])
            places = spans[real, 1].searchsorted(sizes.cumsum() - sizes, "right")
            firsts.append(np.append(real + number * len(spans), -1)[np.where(sizes, places, -1)])
        inputs = {name: torch.tensor(encoded[name]) for name in ("input_ids", "attention_mask")}
        return inputs, torch.as_tensor(np.concatenate(firsts))

    @torch.no_grad()
    def mark_chances(self, forms: Sequence[str], lines: Sequence[list[int]]) -> Floats:
        words, model = list(map(normalised, forms)), self.model.eval()

        def label(grid: Integers, places: Integers) -> Floats:
            inputs, firsts = self.tokenise([[words[token] for token in row] for row in grid.tolist()])
            scores = model(**{name: ids.to(model.device) for name, ids in inputs.items()}).logits.flatten(0, 1).cpu()
            return (self._chances(scores[firsts[places]]) * (firsts[places, None] >= 0)).numpy()

        of_words = list(filter(None, ([token for token in line if words[token]] for line in lines)))
        at_once = _WORDS_AT_ONCE[model.device.type]
        found = score_in_windows(of_words, np.ones(len(forms), np.int64), label, at_once, len(LABELS))
        chances, slots = np.zeros((sum(map(len, lines)), len(LABELS)), np.float32), _slots(forms, lines)
        for slot, own in zip(slots, found, strict=True):
            chances[slot] = own
        chances[:, 0] = 1 - chances[:, 1:].sum(1)
        return chances

    def _chances(self, scores: Tensor) -> Tensor:
        """Focal loss flattens probabilities and class weights tilt them. This solves its minimum for the true ones."""
        config = self.model.config
        focus, weights = getattr(config, "focal_exponent", FOCUS), torch.tensor(getattr(config, "class_weights", 1.0))
        given = scores.double().softmax(1).clamp(1e-12, 1 - 1e-6)
        slopes = (1 - given) ** focus - focus * (1 - given) ** (focus - 1) * given * given.log()
        chances = torch.nn.functional.normalize(given / (weights * slopes), p=1).float()
        columns = torch.tensor([_LABEL_OF[config.id2label[column]] for column in range(scores.shape[1])])
        return torch.zeros(len(scores), len(LABELS)).index_add_(1, columns, chances)


def _slots(forms: Sequence[str], lines: Sequence[list[int]]) -> Iterator[slice]:
    """For each word, the tokens that its mark may follow: those from its last bracket on, or none if it has a mark."""
    offset = 0
    for line in lines:
        own = [forms[token] for token in line]
        for start, end in pairwise([*(place for place, form in enumerate(own) if form.isalnum()), len(own)]):
            first = max(place for place in range(start, end) if place == start or own[place] in _TRAILERS)
            yield slice(0) if set(own[start:end]) & set(PUNCTUATION) else slice(offset + first, offset + end)
        offset += len(line)
