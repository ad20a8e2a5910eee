"""Reading text as numbered forms: a word's bare letters, or the name of any other token."""

from functools import lru_cache

from diacritics.text.punctuation import GLUE, glued_places
from diacritics.text.tokens import name_of, split_tokens
from diacritics.text.words import read_word

_LONGEST_CACHED = 200  # characters


def form_of(token: str) -> str:
    word = read_word(token)
    return word.letters if word else name_of(token)


_cached_form_of = lru_cache(1 << 15)(form_of)


class Forms(dict[str, int]):
    """From a token as it is typed to its place in `names`, whose first is the end of a line."""

    def __init__(self) -> None:
        self.names, self._numbers = [""], {"": 0}

    def __missing__(self, token: str) -> int:
        name = _cached_form_of(token) if len(token) < _LONGEST_CACHED else form_of(token)
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
        self[token] = self._numbers[name]
        return self[token]

    def read(self, line: str) -> tuple[list[str], list[int]]:
        """The line as `split_tokens` cuts it, and its tokens' numbers."""
        parts = split_tokens(line)
        numbers = list(map(self.__getitem__, parts[1::2]))
        for place in glued_places(line, parts):
            numbers[place] = self[GLUE]
        return parts, numbers
