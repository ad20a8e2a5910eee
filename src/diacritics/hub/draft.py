"""The embedded tagger's answer as a guess at a language model's next tokens."""

import codecs
import re
import unicodedata
from bisect import bisect_left
from itertools import accumulate

from diacritics.hub.vocabulary import Vocabulary
from diacritics.text.marks import MARKS, SHADDA, remove_common_marks

_MARKS = frozenset("".join(MARKS))
_SIGNS = re.compile("(?s)[^\u064b-\u0652][\u064b-\u0652]*").findall
_ANCHOR, _BEHIND, _AHEAD = 4, 30, 60  # characters: how many must match to pick the draft up again, and how far away


class Draft:
    """Follows the answer as it is written, so that it can go on from the matching place after any disagreement."""

    def __init__(self, marked: str, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._marked = vocabulary, marked
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._place, self._marks, self._recent, self._is_lost, self._is_nfc = 0, "", "", False, False
        self._tokenise(marked)

    def _tokenise(self, marked: str) -> None:
        self._tokens = self._vocabulary.encode(marked)
        pieces = list(map(self._vocabulary.bytes_of, self._tokens))
        self._bytes, self._token_starts = b"".join(pieces), [0, *accumulate(map(len, pieces))]
        # The tokenizer may have normalised the text, or put a space before it.
        self._signs = _SIGNS(self._bytes.decode(errors="replace"))
        self._bare = "".join(sign[0] for sign in self._signs)
        self._sign_starts = [0, *accumulate(len(sign.encode()) for sign in self._signs)]

    def follow(self, token: int) -> None:
        for character in self._decoder.decode(self._vocabulary.bytes_of(token)):
            if character in _MARKS:
                self._marks += character
                if character == SHADDA and len(self._marks) == 2 and not self._is_nfc:
                    self._put_shaddas_last()
                continue
            self._marks, self._recent = "", (self._recent + character)[-_ANCHOR:]
            self._is_lost = self._is_lost or not self._bare.startswith(character, self._place)
            self._place = self._found() if self._is_lost else self._place + 1

    def _put_shaddas_last(self) -> None:
        self._is_nfc, reordered = True, unicodedata.normalize("NFC", self._marked)
        if remove_common_marks(reordered) == remove_common_marks(self._marked):
            self._tokenise(reordered)

    def _found(self) -> int:
        """The nearest place where the text has the last few characters, or else the place where it was lost."""
        ahead = self._bare.find(self._recent, max(self._place - _ANCHOR + 1, 0), self._place + _AHEAD)
        start = ahead if ahead >= 0 else self._bare.rfind(self._recent, max(self._place - _BEHIND, 0), self._place)
        self._is_lost = start < 0
        return self._place if self._is_lost else start + len(self._recent)

    def guess(self, count: int) -> list[int]:
        if self._is_lost or count < 1:
            return []
        position = self._sign_starts[self._place]
        if self._place and (sign := self._signs[self._place - 1])[1:].startswith(self._marks):
            position -= len(sign[1 + len(self._marks) :].encode())
        pending = self._decoder.getstate()[0]
        if not self._bytes.startswith(pending, position):
            return []
        position += len(pending)
        following = min(bisect_left(self._token_starts, position), len(self._tokens))
        bridge = self._vocabulary.longest_first(self._bytes[position : self._token_starts[following]])
        return (bridge + self._tokens[following : following + count])[:count]
