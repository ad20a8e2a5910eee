"""Taking marks from a model that rewrites text, and nothing else: its answers may drop, add or respell words."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from diacritics.text.marks import UNKNOWN, remove_common_marks
from diacritics.text.tokens import split_tokens
from diacritics.text.words import read_word

_PASSAGE_LENGTHS = 150, 400  # characters: a passage ends at a full stop past the first, and anywhere past the second
_SPARE_LENGTH = 150  # characters; the prompt makes short texts more alike than they look


class Answer(NamedTuple):
    text: str
    is_cut_off: bool = False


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


class Adviser:
    def __init__(self, rewrite: Rewrite, batch_size: int) -> None:
        self._rewrite, self._batch_size = rewrite, batch_size

    def advise(self, pieces: Sequence[list[str]]) -> list[bytes]:
        """For every token of pieces that `split_tokens` has cut: the model's labels, or UNKNOWN where it gave none."""
        passages = [passage for parts in pieces for passage in _passages(parts)]
        words = [[read_word(token) for token in parts[::2]] for parts in passages]
        asked = [place for place, passage in enumerate(words) if any(passage)]
        texts = [remove_common_marks("".join(passages[place])).strip() for place in asked]
        advice = [[bytes([UNKNOWN]) * len(word.letters) if word else b"" for word in passage] for passage in words]
        missed = total = sum(map(bool, (word for passage in words for word in passage)))
        for batch in plan_batches(texts, self._batch_size):
            for row, answer in zip(batch, self._rewrite([texts[row] for row in batch]), strict=True):
                own = {place: word.letters for place, word in enumerate(words[asked[row]]) if word}
                places = list(own)
                for number, labels in _matching_labels(list(own.values()), answer.text):
                    advice[asked[row]][places[number]] = labels
                    missed -= 1
        if missed:
            message = "the model altered or left bare %d of %d words, which the embedded model marked instead"
            logging.getLogger("diacritics").warning(message, missed, total)
        return [labels for passage in advice for labels in passage]


def _passages(parts: list[str]) -> Iterator[list[str]]:
    """Runs of tokens, each followed by its gap."""
    least, most = _PASSAGE_LENGTHS
    start, length = 1, 0
    for end in range(3, len(parts) + 1, 2):
        length += len(parts[end - 2]) + len(parts[end - 1])
        if end == len(parts) or length > most or (length > least and parts[end - 2] in ".؟!?؛"):
            yield parts[start:end]
            start, length = end, 0


def _matching_labels(spellings: list[str], answer: str) -> Iterator[tuple[int, bytes]]:
    given = list(filter(None, map(read_word, split_tokens(answer)[1::2])))
    for block in Levenshtein.editops(spellings, [word.letters for word in given]).as_matching_blocks():
        for step, word in enumerate(given[block.b : block.b + block.size]):
            if any(word.written):
                yield block.a + step, word.written
