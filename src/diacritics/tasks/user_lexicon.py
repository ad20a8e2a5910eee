"""A user's own readings of names and terms, which win over the model's."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from diacritics.arrays import Floats
from diacritics.data.corpus import Form
from diacritics.errors import InputError
from diacritics.tagger.lexicon import Lexicon
from diacritics.tasks.layout import Layout
from diacritics.text.affixes import PRONOUNS
from diacritics.text.convention import missing_marks, roles_of
from diacritics.text.letters import PERSIAN_YEH, SUN_LETTERS, WASLA, WITHOUT_HAMZA
from diacritics.text.marks import BARE, DOUBLED, N_LABELS, STILL, UNKNOWN, A, I, completes, has_shadda, vowel_of
from diacritics.text.tokens import name_of, split_tokens
from diacritics.text.words import Word, read_word

# A word's readings. In each, UNKNOWN leaves a letter to the model, and DOUBLED leaves it the vowel.
Readings = tuple[bytes, ...]

_OPEN = bytes([UNKNOWN])
_CONJUNCTIONS = {"": b"", "و": bytes([A]), "ف": bytes([A])}
_PREPOSITIONS = {"": b"", "ب": bytes([I]), "ك": bytes([A]), "ل": _OPEN}
_PREFIXES = {
    conjunction + preposition: first + second
    for (conjunction, first), (preposition, second) in product(_CONJUNCTIONS.items(), _PREPOSITIONS.items())
}
_SEPARATORS = re.compile(r"[/|\t,;=،؛]")
_AS_READ = str.maketrans({WASLA: "ا", PERSIAN_YEH: "ي"})
_FAMILIAR = 1  # uses in the corpus
_MOST_WITH_PARTICLE = 4  # times as many uses as without
ALLOWS = np.array(
    [
        [has_shadda(label) if given == DOUBLED else given in (UNKNOWN, label) for label in range(N_LABELS)]
        for given in range(UNKNOWN + 1)
    ]
)


class UserLexicon:
    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        """From pairs of a place, for messages, and an entry: marked words or phrases with `/` between them."""
        phrases: dict[tuple[str, ...], list[Readings]] = defaultdict(list)
        for place, entry in entries:
            for letters, labels in _read_entry(entry, place):
                phrases[letters].append(labels)
        for letters in list(phrases):
            phrases.setdefault(tuple(word.translate(WITHOUT_HAMZA) for word in letters), phrases[letters])
        # By their first word, the longest first: the other words, and the readings of them all.
        self._phrases: dict[str, list[tuple[tuple[str, ...], list[Readings]]]] = defaultdict(list)
        for letters in sorted(phrases, key=len, reverse=True):
            self._phrases[letters[0]].append((letters[1:], list(zip(*phrases[letters], strict=True))))
        self._phrases_from = lru_cache(1 << 16)(self._find)

    def matches(self, words: Sequence[str], corpus: Lexicon) -> Iterator[tuple[int, Readings]]:
        """The places among a line's tokens that an entry covers, and their readings."""
        covered = 0
        for place, word in enumerate(words):
            for rest, readings in self._phrases_from(word, corpus) if place >= covered else ():
                if tuple(words[place + 1 : place + 1 + len(rest)]) == rest:
                    yield from enumerate(readings, place)
                    covered = place + len(readings)
                    break

    def _find(self, word: str, corpus: Lexicon) -> list[tuple[tuple[str, ...], list[Readings]]]:
        found = []
        for core, has_pronoun, attach in _analyses(word):
            for rest, (first, *others) in self._phrases.get(core, ()):
                if word == core or not (has_pronoun if rest else _is_another_word(word, core, attach, corpus)):
                    found.append((rest, [tuple(map(attach, first)), *others]))
        return sorted(found, key=lambda phrase: -len(phrase[0]))


def _is_another_word(word: str, core: str, attach: Callable[[bytes], bytes], corpus: Lexicon) -> bool:
    """وَزِير is far commoner than زير, and بَدْر is not read as بِ with any reading of در."""
    uses, *uses_of_core = corpus.familiarity([word, core, "ال" + core]).tolist()
    if uses < _FAMILIAR:
        return False
    known = corpus.readings_of(core)
    return uses > _MOST_WITH_PARTICLE * max(uses_of_core) or not _is_usual(list(map(attach, known)), word, corpus)


def _is_usual(readings: Sequence[bytes], word: str, corpus: Lexicon) -> bool:
    """Whether one of the readings is the corpus's commonest, but for the ending."""
    return any(
        all(UNKNOWN in (own, other) or ALLOWS[own, other] for own, other in zip(reading, usual[:-1], strict=False))
        for usual in corpus.readings_of(word)[:1]
        for reading in readings
    )


def _read_entry(entry: str, place: str) -> Iterator[tuple[tuple[str, ...], Readings]]:
    """A part without marks, such as the bare spelling before a tab, must be one of the marked parts."""
    parts = list(map(_read_phrase, _SEPARATORS.split(entry)))
    marked = [words for words in parts if any(any(word.written) for word in words)]
    if any(parts) and not marked:
        raise InputError(f"{place}: {entry.strip()[:60]} has no marks; a lexicon lists words as they are to be read")
    spellings = set(map(_loose_spelling, marked))
    for words in filter(None, parts):
        if _loose_spelling(words) not in spellings:
            raise InputError(f"{place}: {words[0].text} has no marked form with the same letters; letters never change")
    for words in marked:
        if any(UNKNOWN in word.written for word in words):
            raise InputError(f"{place}: a letter of {entry.strip()[:60]} has marks that cannot go together")
        letters = tuple(word.letters.translate(_AS_READ) for word in words)
        yield letters, tuple(map(_left_open, letters, (word.written for word in words)))


def _read_phrase(text: str) -> list[Word]:
    """From its first word to its last. A sign between them, such as a hyphen, is a word without labels."""
    words = [read_word(token) or Word(token, name_of(token), b"") for token in split_tokens(text)[1::2]]
    places = [place for place, word in enumerate(words) if word.written]
    return words[places[0] : places[-1] + 1] if places else []


def _loose_spelling(words: list[Word]) -> str:
    return " ".join(word.letters for word in words).translate(_AS_READ).translate(WITHOUT_HAMZA)


def _left_open(letters: str, written: bytes) -> bytes:
    labels = bytearray(written)
    for place in missing_marks(roles_of(letters), written):
        labels[place] = written[place] or UNKNOWN
    return bytes(labels)


def _analyses(word: str) -> Iterator[tuple[str, bool, Callable[[bytes], bytes]]]:
    """The word's possible cores, the longest first: each, whether a pronoun follows, and how to extend its labels."""
    for prefix, before in _PREFIXES.items():
        if not word.startswith(prefix) or len(rest := word[len(prefix) :]) < 2:
            continue
        is_governed = prefix[-1:] in ("ب", "ك", "ل")
        yield rest, False, _attaching(before, is_governed)
        if prefix.endswith("ل") and rest.startswith("ل"):  # the article loses its alef, and before a lam its lam too
            before = before[:-1] + bytes([I])
            yield "ا" + rest, False, _attaching(before, True, dropped=1)
            yield "ال" + rest, False, _attaching(before, True, dropped=2)
            yield rest[1:], False, _attaching(before, True, article=rest[1])
        elif rest.startswith("ال") and len(rest) > 3:
            yield rest[2:], False, _attaching(before + bytes([BARE]), True, article=rest[2])
        for pronoun in filter(rest.endswith, PRONOUNS[1:]):
            if len(core := rest.removesuffix(pronoun)) > 2:
                for spelling in (core, core[:-1] + "ة") if core.endswith("ت") else (core,):
                    yield spelling, True, _attaching(before, True, after=len(pronoun))


def _attaching(
    before: bytes, opens_ending: bool, *, article: str = "", dropped: int = 0, after: int = 0
) -> Callable[[bytes], bytes]:
    """`article` is the letter that follows an added article."""

    def attach(core: bytes) -> bytes:
        labels = bytearray(core[dropped:])
        if opens_ending and labels[-1] != BARE and (labels[-1] != STILL or after):  # the entry's case no longer holds
            labels[-1] = DOUBLED if has_shadda(labels[-1]) else UNKNOWN
        if article in list(SUN_LETTERS):
            labels[:1] = BARE, DOUBLED + (vowel_of(labels[0]) if labels[0] not in (STILL, UNKNOWN) else 0)
        elif article:
            labels.insert(0, UNKNOWN if article == "ا" else STILL)
        return before + labels + _OPEN * after

    return attach


def agreeing(readings: Readings, written: bytes) -> Readings:
    """The writer's own marks come before the lexicon."""
    return tuple(
        reading
        for reading in dict.fromkeys(readings)
        if all(
            label in (UNKNOWN, DOUBLED) or completes(label, own) for label, own in zip(reading, written, strict=True)
        )
    )


def as_hints(readings: Readings, word: Form, corpus: Lexicon) -> bytes:
    """What the network is told: an entry's marks if they are news to it, so that it reads the rest by them."""
    if len(readings) > 1 or _is_usual(readings, word.text, corpus):
        return word.labels
    return bytes(own or label % UNKNOWN for own, label in zip(word.labels, readings[0], strict=True))


def confine(scores: Floats, layout: Layout, readings: Iterable[Readings]) -> None:
    """Leave each word that has readings only the labels of the one that scores best."""
    given = bytearray(_OPEN * len(scores))
    for start, own in zip(layout.starts.tolist(), readings, strict=True):
        if own:
            end, best = start + len(own[0]), 0
            if len(own) > 1:
                allowed = ALLOWS[np.frombuffer(b"".join(own), np.uint8).reshape(len(own), -1)]
                best = np.where(allowed, scores[start:end], -np.inf).max(2).clip(min=-100).sum(1).argmax()
            given[start:end] = own[best]
    allowed = ALLOWS[np.frombuffer(given, np.uint8)]
    is_possible = (allowed & (scores > -np.inf)).any(1, keepdims=True)
    scores[~allowed & is_possible] = -np.inf
