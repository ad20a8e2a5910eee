"""The project's marking convention: which letters are due a mark, and how other conventions map onto it."""

import re

from diacritics.text.letters import PERSIAN_YEH, SUN_LETTERS, WASLA
from diacritics.text.marks import (
    BARE,
    DOUBLED,
    IN,
    STILL,
    UN,
    UNKNOWN,
    A,
    I,
    U,
    has_shadda,
    vowel_of,
    with_vowel,
)

CONSONANT, SILENT, WAW, YEH = range(4)

# MAY_BE_BARE[role][label of the letter before]. Tanween before waw is for عَمْرٌو.
MAY_BE_BARE = tuple(
    tuple(vowel_of(before) in vowels for before in range(UNKNOWN + 1))
    for vowels in ((), range(UNKNOWN + 1), (U, UN, IN), (I,))
)


class _Roles(dict[int, int]):
    def __missing__(self, code_point: int) -> int:
        return CONSONANT


_ROLES = _Roles({ord(alef): SILENT for alef in "اآى" + WASLA} | {ord("و"): WAW, ord("ي"): YEH, ord(PERSIAN_YEH): YEH})
_ARTICLE = f"[أا]??[وف]?(?:[بكت]?[ا{WASLA}]|ل)ل"
_SUN_ARTICLE = re.compile(f"{_ARTICLE}(?=[{SUN_LETTERS}])")
_CERTAIN_ARTICLE = re.compile("[وف]?(?:[بك]?ا|ل)ل(?=..)")
_ROOT_LAM = re.compile("لت(?:زا?م|قا?[ءىتطي]|فا?ت|ما?س|حا?[قم]|با?س|صا?ق|ها?ب)")  # التزم، التقى: no article
_PARTICLES = re.compile("[وف]?[بكل]?")
_ALLAH = re.compile("[وف]?(?:[بت]?ال|ل)ل(?=هم?$)")
_PLURAL_ENDING = re.compile("[هكت]م$")


def roles_of(letters: str) -> bytes:
    """Each letter's role: a consonant, a letter that may always be bare, or one that may be a long vowel."""
    roles = letters.translate(_ROLES).encode()
    if article := _SUN_ARTICLE.match(letters):
        return roles[: article.end() - 1] + bytes([SILENT]) + roles[article.end() :]
    return roles


def missing_marks(roles: bytes, labels: bytes | bytearray) -> list[int]:
    """The places of the letters that are due a vowel or a sukun and have none."""
    return [
        index
        for index, (role, before, label) in enumerate(zip(roles, b"\0" + labels, labels, strict=False))
        if (label == BARE and not MAY_BE_BARE[role][before]) or (label == DOUBLED and role != SILENT)
    ]


def unify(letters: str, written: bytes) -> tuple[str, bytes]:
    """A source's word in our convention. Marks that follow by rule are filled in; other missing ones are UNKNOWN."""
    letters = letters.replace(WASLA, "ا").replace(PERSIAN_YEH, "ي")
    if not any(written) and letters not in ("لا", "ما", "يا", "ولا", "وما", "فلا"):
        return letters, bytes([UNKNOWN]) * len(letters)
    labels = bytearray(written)
    # A shadda on a first letter only records assimilation to the word before.
    labels[0] = vowel_of(labels[0])
    _fill_vowels(letters, labels)
    _fill_article(letters, labels)
    for index in missing_marks(roles_of(letters), labels):
        labels[index] = UNKNOWN
    return letters, bytes(labels)


def _fill_vowels(letters: str, labels: bytearray) -> None:
    last = len(letters) - 1
    for index, letter in enumerate(letters):
        before = vowel_of(labels[index - 1]) if index else UNKNOWN
        if letter == "إ" and labels[index] == BARE and index < last:
            labels[index] = I
        elif letter in "وي" and labels[index] == STILL and before == (U if letter == "و" else I):
            labels[index] = BARE
        elif letter in "اآى":
            labels[index] = BARE
            if letter != "آ" and before == BARE and _is_long_vowel(letters, index):
                labels[index - 1] = with_vowel(labels[index - 1], A)
    if allah := _ALLAH.match(letters):
        lam = allah.end() - 1
        if labels[lam] in (BARE, A, DOUBLED) and labels[lam - 1] in (BARE, I):
            labels[lam] = DOUBLED + A


def _is_long_vowel(letters: str, alef: int) -> bool:
    """Whether an alef after an unmarked letter can only be a long ā, and not a wasl alef or a silent one."""
    before = letters[:alef]
    if alef == len(letters) - 1:
        return before[-1] not in "وا" and letters != "فى"
    after_article = before[-1] == "ل" and (article := _CERTAIN_ARTICLE.match(letters)) and article.end() == alef
    return not (after_article or _PARTICLES.fullmatch(before) or letters[alef - 1 : alef + 2] == "مائ")


def _fill_article(letters: str, labels: bytearray) -> None:
    if not (article := _CERTAIN_ARTICLE.match(letters)):
        return
    lam = article.end() - 1
    following = letters[lam + 1]
    if following in SUN_LETTERS:
        if has_shadda(labels[lam + 1]):
            labels[lam] = BARE if labels[lam] == STILL else labels[lam]
        elif labels[lam] == BARE:
            if _ROOT_LAM.match(letters, lam):
                labels[lam] = STILL
            else:  # a shadda was left out, on the next letter or, as in الذي, on the lam
                labels[lam] = labels[lam + 1] = UNKNOWN
    elif labels[lam] == BARE and following != "ا":
        labels[lam] = STILL


def link(letters: str, labels: bytes, next_letters: str) -> bytes:
    """The labels of a word that ends in sukun, with the vowel that is spoken before the next word's wasl alef."""
    last = len(labels.rstrip(b"\0")) - 1
    if letters in ("من", "ومن", "فمن", "أمن", "لمن") and labels[-2] == I:
        vowel = A if next_letters.startswith("ال") and not _ROOT_LAM.match(next_letters, 1) else I
    elif letters.endswith("وا") or (_PLURAL_ENDING.search(letters) and vowel_of(labels[-2]) != A):
        vowel = U
    else:
        vowel = I
    return labels[:last] + bytes([vowel]) + labels[last + 1 :]


def ends_in_sukun(labels: bytes) -> bool:
    return labels.rstrip(b"\0").endswith(bytes([STILL]))
