"""Putting a text into a prompt, and taking the marked text out of an answer."""

import re
from collections.abc import Sequence
from typing import Any

from diacritics.hub.catalogue import Prompt

_PLACE = "{text}"
_THOUGHT = re.compile(r"(?s)\A.*</think>|\A\s*<think>.*")  # a template may open the block, and a limit may cut it
_LABEL = re.compile(r"\Aالنص(?: المشكّ?ل)?\s*:\s*")
_QUOTES = '"“”'


class Prompter:
    """One prompt as one tokenizer's model expects it. Training and prediction both use this code."""

    def __init__(self, prompt: Prompt, tokenizer: Any) -> None:
        self._tokenizer, self.stops = tokenizer, tuple(prompt.stop)
        self._is_chat = not prompt.plain and bool(tokenizer.chat_template)
        if self._is_chat:
            self._template = self._chat_template(prompt)
        elif prompt.plain:
            self._template = prompt.plain
        else:
            request = f"{prompt.system}\n\nالنص:\n{prompt.user}" if prompt.system else prompt.user
            self._template, self.stops = f"{request}\n\nالنص المشكل:\n", (*self.stops, "\n\n")

    def _chat_template(self, prompt: Prompt) -> str:
        from jinja2 import TemplateError

        def render(**turns: str) -> str:
            messages = [{"role": role, "content": content} for role, content in turns.items()]
            return self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )

        if not prompt.system:
            return render(user=prompt.user)
        try:
            if prompt.system in (rendered := render(system=prompt.system, user=prompt.user)):
                return rendered
        except TemplateError:
            pass  # some templates refuse a system role, and others drop it
        return render(user=f"{prompt.system}\n\n{prompt.user}")

    def render(self, text: str) -> str:
        return self._template.replace(_PLACE, text.strip())

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """A chat template writes its own special tokens."""
        prompts = list(map(self.render, texts))
        return self._tokenizer(prompts, add_special_tokens=not self._is_chat, verbose=False)["input_ids"]


def cleaned(answer: str, text: str, stops: Sequence[str]) -> tuple[str, bool]:
    """The marked text in an answer, and whether a stop string ends it. The text's own do not count."""
    kept = whole = without_preamble(answer, text)
    for stop in stops:
        kept = stop.join(kept.split(stop)[: text.count(stop) + 1])
    return without_quotes(kept, text), kept != whole


def without_preamble(answer: str, text: str) -> str:
    """The answer from where the marked text starts."""
    answer = _THOUGHT.sub("", answer).lstrip()
    return answer if _LABEL.match(text) else _LABEL.sub("", answer)


def without_quotes(answer: str, text: str) -> str:
    """The answer without quotation marks around it, unless the text has them too."""
    answer, text = answer.strip(), text.strip()
    if not text.startswith(tuple(_QUOTES)):
        answer = answer.lstrip(_QUOTES)
    return (answer if text.endswith(tuple(_QUOTES)) else answer.rstrip(_QUOTES)).strip()
