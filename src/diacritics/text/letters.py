"""The alphabet that models read, and the other ways in which its letters are typed."""

import unicodedata

PERSIAN_YEH = "\u06cc"  # dotless at the end of a word, where it may stand for either ي or ى
WASLA = "\u0671"
ALPHABET = "".join(map(chr, [*range(0x0621, 0x063B), *range(0x0641, 0x064B)])) + WASLA + PERSIAN_YEH
SUN_LETTERS = "تثدذرزسشصضطظلن"

_LOOK_ALIKES = {
    "ا": "ٵ",
    "أ": "ٲ",
    "إ": "ٳ",
    "ب": "پ",
    "ة": "ۃۀ",
    "ج": "چ",
    "ز": "ژ",
    "ف": "ڤڢڥ",
    "ق": "ڧڨ",
    "ك": "کڪگڭݣ",
    "ه": "ھہە",
    "ي": "ےې",
}
_TYPED = {letter: letter for letter in ALPHABET} | {
    other: letter for letter, others in _LOOK_ALIKES.items() for other in others
}


def _presentation_forms() -> dict[str, str]:
    shapes = map(chr, [*range(0xFB50, 0xFDF3), *range(0xFE80, 0xFEFD)])
    spelt = {shape: unicodedata.normalize("NFKC", shape) for shape in shapes}
    return {
        shape: "".join(_TYPED[letter] for letter in letters)
        for shape, letters in spelt.items()
        if all(letter in _TYPED for letter in letters)
    }


# Code point -> the letters that it is read as: several for a ligature.
READ_AS = _TYPED | _presentation_forms()

# A letter followed by a combining madda or hamza -> the letter that the two make.
COMPOSED = {"ا\u0653": "آ", "ا\u0654": "أ", "ا\u0655": "إ", "و\u0654": "ؤ"} | {
    seat + "\u0654": "ئ" for seat in "يى" + PERSIAN_YEH
}

WITHOUT_HAMZA = str.maketrans("أإآ", "ااا")
_NUMBERS = str.maketrans({letter: number for number, letter in enumerate(ALPHABET, 1)})


def spell(letters: str) -> bytes:
    """Each letter's place in the alphabet, from 1."""
    return letters.translate(_NUMBERS).encode()
