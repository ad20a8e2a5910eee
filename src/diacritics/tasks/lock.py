"""Every way to write a text with legal marks, as an automaton over UTF-8 bytes."""

from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from diacritics.tasks.decoding import legal_scores
from diacritics.tasks.layout import Layout
from diacritics.text.convention import CONSONANT, MAY_BE_BARE, roles_of
from diacritics.text.marks import BARE, LABELS, MARKS, N_LABELS, UNKNOWN, remove_common_marks
from diacritics.text.tokens import split_tokens
from diacritics.text.words import read_word


class State(NamedTuple):
    place: int = 0  # how many of the bare text's characters are written
    marks: str = ""  # on the last of them
    before: int = BARE  # the label of the one before that
    pending: bytes = b""  # the start of the next character


class _Letter(NamedTuple):
    labels: tuple[int, ...]
    role: int


_NO_LETTER = _Letter((BARE,), CONSONANT)
_SIGNS = "".join(marks for marks in MARKS if len(marks) == 1)


class Lock:
    """The marks that `text` has must be written again, and may be completed."""

    def __init__(self, text: str) -> None:
        self.bare, self._letters = remove_common_marks(text), _letters_of(text)
        self._moves: dict[State, dict[int, State]] = {}

    def moves(self, state: State) -> dict[int, State]:
        """Each byte that may come next, and where it leads."""
        if state not in self._moves:
            self._moves[state] = {}
            for character in self.bare[state.place : state.place + 1] + _SIGNS:
                encoded = character.encode(errors="surrogatepass")
                if encoded.startswith(state.pending) and (after := self._step(state, character)):
                    written = encoded[: len(state.pending) + 1]
                    self._moves[state][written[-1]] = after if written == encoded else state._replace(pending=written)
        return self._moves[state]

    def after(self, state: State, written: bytes) -> State | None:
        """None if the bytes may not come next."""
        after: State | None = state
        try:
            for character in (state.pending + written).decode():
                after = after and self._step(after, character)
        except UnicodeDecodeError:  # they end inside a character
            for byte in written:
                after = after and self.moves(after).get(byte)
        return after

    def may_end(self, state: State) -> bool:
        return state.place == len(self.bare) and not state.pending and self._spellings(state).get(state.marks, False)

    def must_end(self, state: State) -> bool:
        return state.place == len(self.bare) and not self.moves(state)

    def _step(self, state: State, character: str) -> State | None:
        place, marks, before, _ = state
        spellings = self._spellings(state)
        if marks + character in spellings:
            return State(place, marks + character, before)
        is_next = spellings[marks] and self.bare.startswith(character, place)
        return State(place + 1, "", LABELS[marks]) if is_next else None

    def _spellings(self, state: State) -> dict[str, bool]:
        letter = self._letters.get(state.place - 1, _NO_LETTER)
        return _spellings_of(letter.labels, letter is _NO_LETTER or MAY_BE_BARE[letter.role][state.before])


@cache
def _spellings_of(labels: tuple[int, ...], may_be_bare: bool) -> dict[str, bool]:
    """Every start of a letter's marks, and whether it is whole.

    A shadda may stand on either side of its vowel: many tokenizers normalise to NFC, which puts it last.
    """
    chosen = [label for label in labels if label != BARE or may_be_bare] or [BARE]
    whole = [spelling for spelling, label in LABELS.items() if label in chosen]
    return {start: start in whole for spelling in whole for start in ("", spelling[:1], spelling)}


def _letters_of(text: str) -> dict[int, _Letter]:
    """By their places in the bare text. A word with anything but letters and marks in it takes none."""
    places: list[int] = []
    words, place = [], 0
    for number, part in enumerate(split_tokens(text)):
        bare, word = remove_common_marks(part), read_word(part) if number % 2 else None
        if word and word.letters == bare:
            words.append((bare, word.written.replace(bytes([UNKNOWN]), bytes([BARE])), roles_of(bare)))
            places += range(place, place + len(bare))
        place += len(bare)
    if not words:
        return {}
    layout = Layout.of(words, np.arange(len(words)))
    is_legal = legal_scores(np.zeros((len(places), N_LABELS), np.float32), layout) == 0
    labels = (tuple(compress(range(N_LABELS), row)) for row in is_legal.tolist())
    return dict(zip(places, map(_Letter, labels, layout.roles.tolist()), strict=True))
