"""Reading pieces of text into numbered tokens, each distinct one once."""

from functools import lru_cache
from typing import NamedTuple

from diacritics.data.corpus import Form
from diacritics.tagger.lexicon import Lexicon
from diacritics.tasks.user_lexicon import Readings, UserLexicon, agreeing, as_hints
from diacritics.text.convention import CONSONANT, SILENT, missing_marks, roles_of
from diacritics.text.letters import PERSIAN_YEH, WASLA
from diacritics.text.marks import remove_common_marks
from diacritics.text.tokens import is_word, name_of, split_tokens
from diacritics.text.words import CLOSED, Word, read_word

_LONGEST_CACHED = 200  # characters


class Token(NamedTuple):
    text: str  # what is written back, unless it is marked
    form: Form  # what the network reads
    word: Word | None = None  # None unless it is to be marked
    roles: bytes = b""
    readings: Readings = ()  # from the user's lexicon


class Text(NamedTuple):
    parts: list[list[str]]  # each piece as `split_tokens` cuts it
    lines: list[list[int]]  # each piece as places in `tokens`
    tokens: list[Token]  # the first is the end of a line


class Reader:
    def __init__(self, corpus: Lexicon) -> None:
        self._corpus = corpus
        self._read_cached = lru_cache(1 << 15)(self._read_token)

    def read(self, pieces: list[str], replace: bool, lexicon: UserLexicon | None) -> Text:
        split = [split_tokens(piece) for piece in pieces]
        numbers: dict[str, int] = {}
        lines = [[numbers.setdefault(token, len(numbers) + 1) for token in parts[1::2]] for parts in split]
        typed = [remove_common_marks(token) if is_word(token) else token for token in numbers] if replace else numbers
        tokens = [
            self._read_cached(token) if len(token) < _LONGEST_CACHED else self._read_token(token) for token in typed
        ]
        text = Text(split, lines, [Token("", Form("")), *tokens])
        if lexicon:
            self._apply(lexicon, text)
        return text

    def _apply(self, lexicon: UserLexicon, text: Text) -> None:
        """Put a token that knows its readings in the place of each that the lexicon covers."""
        numbers: dict[tuple[int, Readings], int] = {}
        for line in text.lines:
            for place, readings in lexicon.matches([text.tokens[n].form.text for n in line], self._corpus):
                token, key = text.tokens[line[place]], (line[place], readings)
                if key not in numbers and token.word and (readings := agreeing(readings, token.word.written)):
                    form = Form(token.form.text, as_hints(readings, token.form, self._corpus))
                    numbers[key] = len(text.tokens)
                    text.tokens.append(token._replace(form=form, readings=readings))
                line[place] = numbers.get(key, line[place])

    def _read_token(self, text: str) -> Token:
        word = read_word(text)
        if not word:
            return Token(text, Form(name_of(text)))
        if PERSIAN_YEH in word.letters:
            word = self._with_arabic_yeh(word)
        form, roles = Form(word.letters.replace(WASLA, "ا"), word.written), roles_of(word.letters)
        if word.places:
            roles = _spare_closed_letters(roles, word.places)
            # Every word that we write is complete, and a complete word is left alone: a second pass changes nothing.
            if any(word.written) and not missing_marks(roles, word.written):
                return Token(text, form)
        return Token(text, form, word, roles) if set(roles) != {SILENT} else Token(text, form)

    def _with_arabic_yeh(self, word: Word) -> Word:
        """Read Persian yeh as ي or, at the end of a word, as ى if the corpus more often spells the word so."""
        letters = word.letters.replace(PERSIAN_YEH, "ي")
        if word.letters.endswith(PERSIAN_YEH):
            spellings = [letters, letters[:-1] + "ى"]
            letters = spellings[self._corpus.familiarity(spellings).argmax()]
        return word._replace(letters=letters, places=word.places or tuple(range(1, len(letters) + 1)))


def _spare_closed_letters(roles: bytes, places: tuple[int, ...]) -> bytes:
    """No mark is due on a letter that can take none, nor on a possible long vowel after it."""
    return bytes(
        SILENT if place == CLOSED or (before == CLOSED and role != CONSONANT) else role
        for role, before, place in zip(roles, (0, *places), places, strict=False)
    )
