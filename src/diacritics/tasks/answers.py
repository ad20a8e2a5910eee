"""Asking a model that rewrites text, and taking nothing from its answers but marks."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from diacritics.errors import InputError
from diacritics.tasks.reader import Text, Token
from diacritics.tasks.repair import take_labels
from diacritics.text.marks import MARKS, UNKNOWN, remove_common_marks

_PASSAGE_LENGTHS = 150, 400  # characters: a passage ends at a full stop past the first, and anywhere past the second
_SPARE_LENGTH = 150  # characters; the prompt makes short texts more alike than they look
_LONGEST_SHOWN = 64  # characters of a token, such as a link, that a model would only have to copy


class Answer(NamedTuple):
    text: str
    is_cut_off: bool = False


class RefusedTextError(InputError):
    """A model cannot take one text, and may still take others."""

    others_were_answered = False


Rewrite = Callable[[Sequence[str]], list[Answer]]


def plan_batches(texts: Sequence[str], size: int) -> list[list[int]]:
    """Rows of like length together. The longest come first, so that a lack of memory shows at once."""
    batches: list[list[int]] = []
    for row in sorted(range(len(texts)), key=lambda row: -len(texts[row])):
        if batches and len(batches[-1]) < size and len(texts[batches[-1][0]]) <= 2 * len(texts[row]) + _SPARE_LENGTH:
            batches[-1].append(row)
        else:  # a row that is mostly padding costs more than it saves
            batches.append([row])
    return batches


class Adviser(Protocol):
    def advise(self, text: Text) -> list[bytes]:
        """For every token of the text: a model's labels, or UNKNOWN where it gave none."""


class GivenAnswer:
    """Advice from an answer to the whole text."""

    def __init__(self, answer: str) -> None:
        self._answer = answer

    def advise(self, text: Text) -> list[bytes]:
        return _advice([text.tokens[number] for line in text.lines for number in line], self._answer)


class Asker:
    """Advice from a model that is asked a passage at a time. One that is locked is told the writer's marks too."""

    def __init__(self, rewrite: Rewrite, batch_size: int, is_locked: bool = False) -> None:
        self._rewrite, self._batch_size, self._is_locked = rewrite, batch_size, is_locked
        self._has_answered = False

    def advise(self, text: Text) -> list[bytes]:
        passages = [
            passage
            for parts, line in zip(text.parts, text.lines, strict=True)
            for passage in self._passages([text.tokens[number] for number in line], parts[2::2])
        ]
        asked = [place for place, (tokens, _) in enumerate(passages) if any(token.word for token in tokens)]
        texts, answers = [passages[place][1] for place in asked], [""] * len(passages)
        for batch in plan_batches(texts, self._batch_size):
            for row, answer in zip(batch, self._ask([texts[row] for row in batch]), strict=True):
                answers[asked[row]] = answer.text
        advice = [own for (tokens, _), answer in zip(passages, answers, strict=True) for own in _advice(tokens, answer)]
        is_wanted = (token.word for tokens, _ in passages for token in tokens)
        missed = [UNKNOWN in labels for labels, word in zip(advice, is_wanted, strict=True) if word]
        if any(missed):
            message = "the model altered or left bare %d of %d words, which the embedded model completed"
            logging.getLogger("diacritics").warning(message, sum(missed), len(missed))
        return advice

    def _ask(self, texts: list[str]) -> list[Answer]:
        """A passage that is refused is left to the tagger, unless the model refuses everything."""
        try:
            answers = self._rewrite(texts)
        except RefusedTextError as error:
            if not (self._has_answered or error.others_were_answered):
                raise
            self._has_answered = True
            return [Answer("")] if len(texts) == 1 else [self._ask([text])[0] for text in texts]
        self._has_answered = True
        return answers

    def _passages(self, tokens: list[Token], gaps: list[str]) -> Iterator[tuple[list[Token], str]]:
        least, most = _PASSAGE_LENGTHS
        start, shown, length = 0, "", 0
        for end, (token, gap) in enumerate(zip(tokens, gaps, strict=True), 1):
            part = self._shown(token) + " " * any(map(str.isspace, gap))
            shown, length = shown + part, length + len(remove_common_marks(part))
            if end == len(tokens) or length > most or (length > least and token.text in ".؟!?؛"):
                yield tokens[start:end], shown.strip()
                start, shown, length = end, "", 0

    def _shown(self, token: Token) -> str:
        """A word in the usual letters, whatever shapes and fillers it was typed with."""
        letters, written = token.form
        if not written:
            return remove_common_marks(token.text) if len(token.text) <= _LONGEST_SHOWN else letters
        if not self._is_locked:
            return letters
        return "".join(letter + MARKS[label % UNKNOWN] for letter, label in zip(letters, written, strict=True))


def _advice(tokens: list[Token], answer: str) -> list[bytes]:
    labels = iter(take_labels([token.form.text for token in tokens if token.form.labels], answer))
    return [next(labels) if token.form.labels else b"" for token in tokens]
