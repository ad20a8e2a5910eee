"""The ways in which a word may split into particles, a stem and endings, judged by its letters alone."""

from itertools import product

_CONJUNCTIONS = ("", "و", "ف")
_PARTICLES = ("", "ب", "ك", "ل", "س", "ال", "بال", "كال", "لل")
_INFLECTIONS = ("", "ا", "ات", "ت", "تا", "تي", "تم", "و", "ي", "ن", "نا", "ون", "يت", "يات")
PRONOUNS = ("", "ه", "ها", "هم", "هما", "هن", "ك", "كم", "كما", "نا", "ي", "ني")
_LAST_ENDINGS = ("ة", "ان", "ين", "وا", "تان", "تين", "ية", "يا", "يون", "يين")

PREFIXES = frozenset(map("".join, product(_CONJUNCTIONS, _PARTICLES)))
SUFFIXES = frozenset([*map("".join, product(_INFLECTIONS, PRONOUNS)), *_LAST_ENDINGS])
SHORTEST_STEM = 2
PATTERN_LETTERS = "اأإآىويتمنسةءئؤ"  # the letters that derivation adds to a root


def between_clitics(letters: str) -> tuple[int, int]:
    """The span that is left by the longest particles and pronoun that leave three letters."""
    start = max(start for start in range(5) if letters[:start] in PREFIXES and (not start or len(letters) - start > 2))
    ends = (len(letters) - len(pronoun) for pronoun in PRONOUNS if letters.endswith(pronoun))
    return start, min((end for end in ends if end - start > 2), default=len(letters))


def stem_spans(letters: str) -> list[tuple[int, int]]:
    """The start and end of every possible stem, the whole word first."""
    length = len(letters)
    starts = [start for start in range(5) if letters[:start] in PREFIXES]
    ends = [end for end in range(length, max(length - 6, 0), -1) if letters[end:] in SUFFIXES]
    return [(start, end) for start in starts for end in ends if end - start >= SHORTEST_STEM] or [(0, length)]
