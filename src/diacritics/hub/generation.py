"""Greedy answers from a pretrained model, a batch at a time."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import GenerationConfig, StoppingCriteria, StoppingCriteriaList

from diacritics.hub.catalogue import PROMPTS, SEARCH, Entry
from diacritics.hub.loading import kind_of, load_model, load_tokenizer
from diacritics.hub.prompts import Prompter, without_preamble, without_quotes
from diacritics.hub.search import search_formats
from diacritics.tasks.answers import Answer
from diacritics.text.letters import ALPHABET
from diacritics.text.marks import FATHA

_ENDS_OF_TURN = ("<|im_end|>", "<end_of_turn>")  # some configurations name only the end of the text
_LETTER = re.compile(f"[{ALPHABET}]")
_STEPS_BETWEEN_STOP_CHECKS = 8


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
        self._new_cache: Callable[[], dict[str, Any]] = dict
        if self._is_causal and model.device.type == "cpu" and not entry.trust_remote_code:
            from diacritics.hub.cpu import growing_cache, pack_weights  # Moonlight's transformers is too old for it

            pack_weights(model)
            if model._supports_default_dynamic_cache():
                self._new_cache = lambda: {"cache": growing_cache(model.config)}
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

    def _answer_with(self, prompt: str, texts: Sequence[str]) -> list[Answer]:
        self._prompter = Prompter(PROMPTS[prompt], self._tokenizer)
        return self.answer(texts)

    def _budgets(self, texts: Sequence[str], prompts: list[list[int]]) -> list[int]:
        """Half as much again as the text takes with a mark on every letter, within the model's context."""
        marked = [_LETTER.sub(rf"\g<0>{FATHA}", text) for text in texts]
        lengths = map(len, self._tokenizer(marked, add_special_tokens=False, verbose=False)["input_ids"])
        wanted = [self._fixed_budget or length * 3 // 2 + 32 for length in lengths]
        used = [len(prompt) if self._is_causal or len(prompt) > self._context else 1 for prompt in prompts]
        return [min(budget, self._context - length) for budget, length in zip(wanted, used, strict=True)]

    @torch.inference_mode()
    def answer(self, texts: Sequence[str]) -> list[Answer]:
        prompts = self._prompter.encode(texts)
        budgets = self._budgets(texts, prompts)
        answers = [Answer("", is_cut_off=True)] * len(texts)
        rows = [row for row, budget in enumerate(budgets) if budget > 0]
        if not rows:
            return answers
        inputs = self._tokenizer.pad(
            {"input_ids": [prompts[row] for row in rows]},
            padding_side="left" if self._is_causal else "right",
            return_tensors="pt",
            verbose=False,
        ).to(self._model.device)
        start = inputs["input_ids"].shape[1] if self._is_causal else 1
        limits = _Limits(self, start, [texts[row] for row in rows], [budgets[row] for row in rows])
        outputs = self._model.generate(
            **inputs, max_new_tokens=max(budgets), stopping_criteria=StoppingCriteriaList([limits]), **self._new_cache()
        )
        for row, tokens in zip(rows, outputs[:, start:].tolist(), strict=True):
            answers[row] = self.read(tokens[: budgets[row]], texts[row])
        return answers

    @property
    def has_stop_strings(self) -> bool:
        return bool(self._prompter.stops)

    def read(self, tokens: list[int], text: str) -> Answer:
        """The marked text in generated tokens; cut off unless an end token or a stop string closes it."""
        end = next((place for place, token in enumerate(tokens) if token in self._ends), None)
        decoded = self._tokenizer.decode(tokens[:end], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        whole = without_preamble(decoded, text)
        kept = self._prompter.until_stop(whole, text)
        return Answer(without_quotes(kept, text), is_cut_off=end is None and kept == whole)


class _Limits(StoppingCriteria):
    def __init__(self, generator: Generator, start: int, texts: list[str], budgets: list[int]) -> None:
        self._generator, self._start, self._texts, self._budgets = generator, start, texts, budgets

    def __call__(self, input_ids: torch.Tensor, scores: Any, **_: Any) -> Any:
        count = input_ids.shape[1] - self._start
        done = [count >= budget for budget in self._budgets]
        if self._generator.has_stop_strings and count % _STEPS_BETWEEN_STOP_CHECKS == 0:
            answers = map(self._generator.read, input_ids[:, self._start :].tolist(), self._texts)
            done = [is_done or not answer.is_cut_off for is_done, answer in zip(done, answers, strict=True)]
        return torch.tensor(done, device=input_ids.device)


def _end_tokens(model: Any, tokenizer: Any) -> list[int]:
    configured, added = model.generation_config.eos_token_id, tokenizer.get_added_vocab()
    ends = [*(configured if isinstance(configured, list) else [configured]), tokenizer.eos_token_id]
    return sorted({token for token in (*ends, *map(added.get, _ENDS_OF_TURN)) if token is not None})
