"""Greedy answers from a pretrained model, a batch at a time."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import torch
from transformers import (
    DynamicCache,
    GenerationConfig,
    LogitsProcessor,
    LogitsProcessorList,
    StoppingCriteria,
    StoppingCriteriaList,
)

from diacritics.choices import Decoding
from diacritics.hub.catalogue import PROMPTS, SEARCH, Entry
from diacritics.hub.draft import Draft
from diacritics.hub.loading import kind_of, load_model, load_tokenizer
from diacritics.hub.prompts import Prompter, cleaned
from diacritics.hub.search import search_formats
from diacritics.hub.vocabulary import Vocabulary
from diacritics.hub.writers import FreeWriter, LockedWriter, Writer
from diacritics.tagger.tagger import embedded_tagger
from diacritics.tasks.answers import Answer
from diacritics.tasks.diacritics import Diacritizer, Options
from diacritics.tasks.lock import Lock
from diacritics.text.letters import ALPHABET
from diacritics.text.marks import FATHA, remove_common_marks

_ENDS_OF_TURN = ("<|im_end|>", "<end_of_turn>")  # some configurations name only the end of the text
_LETTER = re.compile(f"[{ALPHABET}]")


def open_system(entry: Entry, device: torch.device | None = None) -> "Generator | RemoteTagger":
    """Load a resolved entry."""
    system = RemoteTagger if kind_of(entry) == "tagger" else Generator
    return system(entry, load_model(entry, device), load_tokenizer(entry))


class RemoteTagger:
    """A tagger that brings its own code, with the interface of Tashkeel-v3."""

    def __init__(self, _entry: Entry, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self.notes: dict[str, Any] = {}

    @torch.inference_mode()
    def answer(self, texts: Sequence[str]) -> list[Answer]:
        model = self._model
        marked = model.diacritize(list(texts), tokenizer=self._tokenizer, device=model.device, batch_size=len(texts))
        return list(map(Answer, marked))


class Generator:
    """A causal or seq2seq model. Every text has a budget of its own, so its batch cannot cut it short."""

    def __init__(self, entry: Entry, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer, self._fixed_budget = model, tokenizer, entry.max_new_tokens
        self._is_causal = not model.config.is_encoder_decoder
        self._is_locked = self._drafts = False
        self._new_cache: Callable[[], Any] = lambda: None  # leaves it to `generate`
        if self._is_causal and not entry.trust_remote_code:
            # Moonlight's transformers is too old for these.
            from diacritics.hub.cpu import growing_cache, pack_weights
            from diacritics.hub.rollback import can_roll_back

            if on_cpu := model.device.type == "cpu":
                pack_weights(model)
            if model._supports_default_dynamic_cache():
                self._new_cache = lambda: growing_cache(model.config) if on_cpu else DynamicCache(config=model.config)
                self._drafts = entry.draft and can_roll_back(self._new_cache())
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 10**9
        self._ends = _end_tokens(model, tokenizer)
        own = model.generation_config
        # A checkpoint's own sampling, beams or repetition penalty would otherwise apply.
        model.generation_config = GenerationConfig(
            do_sample=False,
            eos_token_id=self._ends,
            pad_token_id=tokenizer.pad_token_id,
            bos_token_id=own.bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
        )
        self.notes: dict[str, Any] = {}
        prompt = entry.prompt or "system"
        if prompt == SEARCH:
            self.notes["format_search"] = search_formats(self._answer_with, bool(tokenizer.chat_template))
            prompt = self.notes["format_search"][0]["format"]
        self._prompter = Prompter(PROMPTS[prompt], tokenizer)
        self._is_locked = entry.decoding == Decoding.LOCKED  # only now: a format shows its worth when the model is free

    def _answer_with(self, prompt: str, texts: Sequence[str]) -> list[Answer]:
        self._prompter = Prompter(PROMPTS[prompt], self._tokenizer)
        return self.answer(texts)

    def _budgets(self, texts: Sequence[str], prompts: list[list[int]]) -> list[int]:
        """Half as much again as the text takes with a mark on every letter, within the model's context."""
        marked = [_LETTER.sub(rf"\g<0>{FATHA}", text) for text in texts]
        lengths = map(len, self._tokenizer(marked, add_special_tokens=False, verbose=False)["input_ids"])
        wanted = [
            self._context if self._is_locked else self._fixed_budget or length * 3 // 2 + 32 for length in lengths
        ]
        used = [len(prompt) if self._is_causal or len(prompt) > self._context else 1 for prompt in prompts]
        return [min(budget, self._context - length) for budget, length in zip(wanted, used, strict=True)]

    @torch.inference_mode()
    def answer(self, texts: Sequence[str]) -> list[Answer]:
        """The model is shown the texts as they are or, when locked, bare: it must then write their marks again."""
        shown = [remove_common_marks(text) for text in texts] if self._is_locked else texts
        prompts = self._prompter.encode(shown)
        writers = list(map(self._writer_for, texts, self._budgets(shown, prompts)))
        if rows := [row for row, writer in enumerate(writers) if writer.room > 0]:
            inputs = self._tokenizer.pad(
                {"input_ids": [prompts[row] for row in rows]},
                padding_side="left" if self._is_causal else "right",
                return_tensors="pt",
                verbose=False,
            ).to(self._model.device)
            self._write(inputs, [writers[row] for row in rows], [texts[row].strip() for row in rows])
        return [writer.answer() for writer in writers]

    def _writer_for(self, text: str, budget: int) -> Writer:
        if self._is_locked:
            return LockedWriter(budget, Lock(text.strip()), self._vocabulary)
        return FreeWriter(budget, self._ends, partial(self.read, text=text), bool(self._prompter.stops))

    def _write(self, inputs: Any, writers: list[Writer], texts: list[str]) -> None:
        cache = self._new_cache()
        if self._drafts:
            from diacritics.hub.drafting import Row, write_with_drafts

            drafts = (Draft(marked, self._vocabulary) for marked in self._drafter.mark_texts(texts, Options(threads=1)))
            rows = list(map(Row, writers, drafts))
            write_with_drafts(self._model, cache, inputs["input_ids"], inputs["attention_mask"], rows)
            return
        self._model.generate(
            **inputs,
            **({} if cache is None else {"cache": cache}),
            max_new_tokens=max(writer.room for writer in writers),
            logits_processor=LogitsProcessorList([_Choices(writers)]),
            stopping_criteria=StoppingCriteriaList([_Ends(writers)]),
        )

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._tokenizer)

    @cached_property
    def _drafter(self) -> Diacritizer:
        return Diacritizer(embedded_tagger())

    def read(self, tokens: list[int], text: str) -> Answer:
        """The marked text in generated tokens; cut off unless an end token or a stop string closes it."""
        end = next((place for place, token in enumerate(tokens) if token in self._ends), None)
        decoded = self._tokenizer.decode(tokens[:end], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        kept, has_stopped = cleaned(decoded, text, self._prompter.stops)
        return Answer(kept, is_cut_off=end is None and not has_stopped)


class _Choices(LogitsProcessor):
    """Lets the writers choose the tokens of `generate`."""

    def __init__(self, writers: list[Writer]) -> None:
        self._writers = writers

    def __call__(self, _input_ids: Any, scores: Any) -> Any:
        for writer, own, best in zip(self._writers, scores, scores.argmax(1).tolist(), strict=True):
            if writer.room and (token := writer.write(best, own)) != best:
                own[token] = torch.inf
        return scores


class _Ends(StoppingCriteria):
    def __init__(self, writers: list[Writer]) -> None:
        self._writers = writers

    def __call__(self, input_ids: torch.Tensor, scores: Any, **_: Any) -> Any:
        return torch.tensor([not writer.room for writer in self._writers], device=input_ids.device)


def _end_tokens(model: Any, tokenizer: Any) -> list[int]:
    configured, added = model.generation_config.eos_token_id, tokenizer.get_added_vocab()
    ends = [*(configured if isinstance(configured, list) else [configured]), tokenizer.eos_token_id]
    return sorted({token for token in (*ends, *map(added.get, _ENDS_OF_TURN)) if token is not None})
