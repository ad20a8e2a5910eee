"""A pretrained seq2seq model that corrects spelling by writing each sentence again, as Tashih does."""

from collections.abc import Sequence
from itertools import chain
from math import prod
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from diacritics.choices import Task
from diacritics.data.overlap import in_blocks
from diacritics.editor.editor import Suggestion
from diacritics.editor.features import is_letters
from diacritics.editor.rewrites import cut_sentences, suggestions_from
from diacritics.errors import InputError
from diacritics.hub.layers import save_once
from diacritics.hub.pretrained import best_device, load_parts, most_subwords, read_config

_SENTENCES_AT_ONCE = {"cpu": 16, "cuda": 128}
_MOST_SUBWORDS, _SPARE_SUBWORDS = 512, 8


class _Recorder(transformers.LogitsProcessor):
    """Keeps the probability of each subword that greedy decoding takes, and not those of the whole vocabulary."""

    def __init__(self) -> None:
        self.chances: list[Tensor] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        self.chances.append(scores.softmax(1).amax(1))
        return scores


class Rewriter:
    wants_threads = False

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        # A model's own settings are for other work: a ban on repeated phrases, say, would forbid copying.
        own = vars(model.generation_config)
        model.generation_config = transformers.GenerationConfig(
            **{
                name: own.get(name)
                for name in (f"{token}_token_id" for token in ("bos", "eos", "pad", "decoder_start"))
            }
        )
        self.longest = min(most_subwords(model, tokenizer), _MOST_SUBWORDS)

    @classmethod
    def load(cls, name: str, device: torch.device | None = None) -> "Rewriter":
        config = read_config(name, Task.CORRECTION)
        if type(config) not in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            raise InputError(f"{name} is a {config.model_type} model: correction needs a seq2seq model, such as AraT5")
        model, tokenizer = load_parts(name, transformers.AutoModelForSeq2SeqLM, config)
        return cls(model.to(device or best_device()), tokenizer)

    def save(self, folder: Path) -> None:
        save_once(self.model, folder)
        self.tokenizer.save_pretrained(folder)

    def tokenise(self, texts: Sequence[str]) -> dict[str, Tensor]:
        encoded = self.tokenizer(list(texts), padding=True, truncation=True, max_length=self.longest)
        return {name: torch.tensor(encoded[name]) for name in ("input_ids", "attention_mask")}

    def suggest(self, forms: Sequence[str], lines: Sequence[list[int]], least: float) -> list[Suggestion]:
        sentences, offset = [], 0
        for line in lines:
            own = [forms[token] for token in line]
            sentences += [
                (offset + cut.start, own[cut]) for cut in cut_sentences(own) if any(map(is_letters, own[cut]))
            ]
            offset += len(line)
        sentences.sort(key=lambda sentence: len(sentence[1]))
        blocks = in_blocks((" ".join(own) for _, own in sentences), _SENTENCES_AT_ONCE[self.model.device.type])
        return [
            suggestion._replace(place=start + suggestion.place)
            for (start, own), answer in zip(sentences, chain.from_iterable(map(self.rewrite, blocks)), strict=True)
            for suggestion in suggestions_from(own, answer)
            if suggestion.confidence >= least
        ]

    @torch.no_grad()
    def rewrite(self, texts: Sequence[str]) -> list[list[tuple[str, float]]]:
        """Each answer's words, with their confidences. An answer that does not come to an end has none."""
        inputs, recorder = {name: ids.to(self.model.device) for name, ids in self.tokenise(texts).items()}, _Recorder()
        room = min(inputs["input_ids"].shape[1] * 3 // 2 + _SPARE_SUBWORDS, self.longest)
        answers = self.model.eval().generate(**inputs, max_new_tokens=room, logits_processor=[recorder])
        return list(map(self._words, answers[:, 1:].tolist(), torch.stack(recorder.chances, 1).tolist()))

    def _words(self, ids: list[int], chances: list[float]) -> list[tuple[str, float]]:
        if self.tokenizer.eos_token_id not in ids:
            return []
        prefixes = [ids[: place + 1] for place in range(ids.index(self.tokenizer.eos_token_id) + 1)]
        texts = self.tokenizer.batch_decode(prefixes, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        words = texts[-1].split()
        parts: list[list[float]] = [[] for _ in range(len(words) + 1)]
        for text, chance in zip(texts[:-1], chances, strict=False):
            parts[min(len(f"{text}.".split()) - 1, len(words))].append(chance)  # a bare space begins the next word
        parts[-1].append(chances[len(texts) - 1])
        # It is the next subword that says that a word has ended.
        return [(word, min([prod(parts[place]), *parts[place + 1][:1]])) for place, word in enumerate(words)]
