"""The errors that are injected into clean text, each at the rate at which real writers make it."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from diacritics.editor.alignment import Slot
from diacritics.editor.features import is_letters

_KEYBOARD = ("ضصثقفغعهخحجد", "شسيبلاتنمكط", "ئءؤرلىةوزظ")
_NEIGHBOURS = {
    key: "".join(other[max(place - 1, 0) : place + 2] for other in _KEYBOARD[max(number - 1, 0) : number + 2])
    + 3 * row[max(place - 1, 0) : place + 2]
    for number, row in enumerate(_KEYBOARD)
    for place, key in enumerate(row)
}
_ANY_LETTER = "".join(_KEYBOARD) + "ذااوي"
_WASL = "^([وف]?(?:[بك]?ال|لل)?|[وف]?[بلك](?=....))ا(?=..)(?!ل(?!ت[زقحفهم]))"  # an alef that takes no hamza


class Slip(NamedTuple):
    pattern: re.Pattern[str]
    result: str | Callable[[str, Random], str]
    least_rate: float  # for errors that are rarer in essays than on the web, or too varied to count

    def applied(self, word: str, random: Random) -> str:
        if not (matches := list(self.pattern.finditer(word))):
            return word
        match = random.choice(matches)
        result = match.expand(self.result) if isinstance(self.result, str) else self.result(match[0], random)
        return word[: match.start()] + result + word[match.end() :] or word


def _slips(least_rate: float, table: str) -> list[Slip]:
    return [Slip(re.compile(old), new, least_rate) for old, new in (entry.split(">") for entry in table.split())]


def _near(letter: str, random: Random) -> str:
    return random.choice(_NEIGHBOURS.get(letter, _ANY_LETTER))


_BARE_ALEFS = _slips(0.1, "[أإ]>ا آ>ا [أإ]>ا")  # twice, for words with two
SLIPS = [
    *_BARE_ALEFS,
    *_slips(0.03, rf"ة>ه ى$>ي ي$>ى آ>أ إ>أ يء$>ئ وا$>و {_WASL}>\1إ"),
    *_slips(0.01, rf"أ>إ ه$>ة ؤ>و ؤ>ئ ؤ>ء ئ>ي ئ>ء ئ>ؤ ء>ئ ء$> ى$>ا ظ>ض و$>وا {_WASL}>\1أ"),
    *_slips(0.01, r"^([وفبل]?ه)(?=ذ|ؤل|كذ)>\1ا ^(و?ل)(?=كن)>\1ا ذ(?=لك)>ذا ال(?=ذي|تي)>الل"),
    *_slips(0.004, r"أ>آ \Bأ>ئ \Bأ>ء ئ>أ ئ>ى ة>ت ة>تا ة>ا ت$>ة ا$>ى ض>ظ ذ>ز ذ>د ث>س ث>ت ص>س ا$>ن"),
    *_slips(0.001, r"^ا>أ \Bا>أ ز>ذ س>ص ط>ت ا$>ة ا$>اء (?<=[كت])$>ي"),
    # Case, mood and agreement.
    *_slips(0.04, r"(?<=...)ون$>ين (?<=...)ان$>ين (?<=..[^هنمو])ا$> (?<=..)وا$>ون"),
    *_slips(0.012, r"(?<=...)ين$>ون (?<=..)ون$>وا التي$>الذي الذي$>التي الذين$>الذي هذه$>هذا هذا$>هذه"),
    *_slips(0.006, r"(?<=...)ين$>ان ها$>ه ها$>هم (?<=..)ه$>ها ^([وفسل]?)ت>\1ي ^([وفسل]?)ي>\1ت (?<=..)ة$>"),
    *_slips(0.002, r"(?<=..[^اىةء])$>ا (?<=..[^اىةيء])$>ي (?<=..[^اىة])$>ة (?<=..)ت$> ^([وب]?)ال>\1"),
    *_slips(0.02, r"^([وفبل]?[أ][بخ])ي$>\1و ^([وف]?[أ][بخ])ا$>\1و ^(و?ذ)[يا]$>\1و"),
    # Typing.
    *_slips(0.003, r".> (?<=.)[اوي]> (.)(.)>\2\1"),
    *_slips(0.001, r"(.)>\1\1 (?<=.)(?=.)>ا (?<=.)(?=.)>ي (?<=.)(?=.)>و"),
    Slip(re.compile("."), _near, 0.004),
    Slip(re.compile("."), lambda letter, random: "".join(random.sample([letter, _near(letter, random)], 2)), 0.002),
    Slip(re.compile("."), lambda _, random: random.choice(_ANY_LETTER), 0.001),
    Slip(re.compile("(?<=.)[اوي]|.$"), lambda letter, random: letter * random.randint(3, 6), 0.002),
]
_SPLITS = [Slip(re.compile(cut), " ", rate) for cut, rate in ((r"(?<=^و)\B", 0.05), (r"(?<=^[بلفك])\B", 0.002))]
_SPLITS += [Slip(re.compile(r"(?<=[اأدذرزو])\B"), " ", 0.001), Slip(re.compile(r"\B"), " ", 0.0005)]
# After such a word, the space is left out.
_RUN_TOGETHER = _slips(0.06, "^[وف]?(لا|ما|يا)$>") + _slips(0.003, "[اأدذرزوةىء]$>") + _slips(0.001, ".$>")
_EVERY = [*SLIPS, *_SPLITS, *_RUN_TOGETHER]
_CLEAN_SHARE, _NO_HAMZA_SHARE = 0.2, 0.08


class Misspeller:
    def __init__(self, real: Sequence[Slot] = ()) -> None:
        """`real` holds real writers' words, each with its correction."""
        words = [slot for slot in real if is_letters(slot.form) and slot.wanted]
        self.rates = np.array([slip.least_rate for slip in _EVERY])
        for number, slip in enumerate(SLIPS):
            self.rates[number] = max(slip.least_rate, _rate_of(slip, words))
        detached = sum(slot.joins and slot.form == "و" for slot in words)
        attached = sum(slot.form[0] == "و" for slot in words)
        self.rates[len(SLIPS)] = max(self.rates[len(SLIPS)], detached / (attached + 1))

    def misspell(self, slots: list[Slot], random: Random) -> list[Slot]:
        """As one writer would, with a level of care and habits of their own."""
        if (lot := random.random()) < _CLEAN_SHARE:
            return slots
        numbers = np.random.default_rng(random.getrandbits(64))
        habits = numbers.lognormal(-0.3, 0.8) * numbers.lognormal(-0.3, 0.9, len(_EVERY))
        chances = -np.expm1(-self.rates * habits)
        if lot > 1 - _NO_HAMZA_SHARE:
            chances[: len(_BARE_ALEFS)] = 1
        is_open = np.frombuffer(b"".join([_open_slips(slot.form) for slot in slots]), np.bool_).reshape(-1, len(_EVERY))
        places, slips = is_open.nonzero()
        is_made = numbers.random(len(slips)) < chances[slips]
        due: list[list[int]] = [[] for _ in slots]
        for place, number in zip(places[is_made].tolist(), slips[is_made].tolist(), strict=True):
            due[place].append(number)
        written: list[Slot] = []
        runs_on = False
        for slot, own in zip(slots, due, strict=True):
            parts = _misspelt(slot, own, random) if own else [slot]
            if runs_on and len(parts) == 1 and is_letters(slot.form) and slot.wanted:
                before = written.pop()
                parts, own = [Slot(before.form + parts[0].form, f"{before.wanted} {slot.wanted}", slot.mark)], []
            written += parts
            runs_on = bool(own and own[-1] >= len(SLIPS) + len(_SPLITS) and len(parts) == 1 and slot.wanted)
        return written


@lru_cache(1 << 20)
def _open_slips(form: str) -> bytes:
    """A flag for each slip that the word is open to."""
    return bytes([slip.pattern.search(form) is not None for slip in _EVERY] if is_letters(form) else len(_EVERY))


def _misspelt(slot: Slot, due: list[int], random: Random) -> list[Slot]:
    word = slot.form
    cut = next((_EVERY[n].applied(word, random) for n in due if 0 <= n - len(SLIPS) < len(_SPLITS)), word)
    first, _, last = cut.rpartition(" ")
    if first:
        slot = slot._replace(wanted=slot.wanted and last)
    if len(first) < 2:
        for number in due:
            if number < len(SLIPS):
                last = SLIPS[number].applied(last, random)
    return [Slot(first, first, joins=True)] * bool(first) + [slot._replace(form=last)]


def _rate_of(slip: Slip, words: Sequence[Slot]) -> float:
    """The share of the words open to a slip in which it brings the correction nearer to what was written."""
    random, open_words = Random(0), [(word.form, str(word.wanted)) for word in words]
    open_words = [(form, wanted) for form, wanted in open_words if slip.pattern.search(wanted)]
    made = sum(
        Levenshtein.distance(slip.applied(wanted, random), form) < Levenshtein.distance(wanted, form) < 3
        for form, wanted in open_words
        if form != wanted
    )
    return made / (len(open_words) + 10)
