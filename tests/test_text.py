import unicodedata
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import messy_words, texts

from diacritics.text import tokens
from diacritics.text.convention import link, unify
from diacritics.text.marks import MARKS
from diacritics.text.tokens import split_pieces, split_tokens
from diacritics.text.words import read_word


def shown(letters, labels):
    """A word with `?` for each unknown label."""
    return "".join(letter + (*MARKS, "?")[label] for letter, label in zip(letters, labels, strict=True))


def unified(typed):
    word = read_word(typed)
    return unify(word.letters, word.written)


def nfc(text):
    return unicodedata.normalize("NFC", text)


@given(texts)
def test_tokens_join_up_again(text):
    assert "".join(split_tokens(text)) == text


@given(texts, st.integers(1, 30))
def test_pieces_do_not_depend_on_how_the_text_arrives(text, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "PIECE_LENGTH", 12)
        whole = list(chain.from_iterable(split_pieces([text])))
        chunks = (text[start : start + size] for start in range(0, len(text), size))
        assert list(chain.from_iterable(split_pieces(chunks))) == whole
    assert "".join(whole) == text
    assert all(len(piece) <= 12 for piece in whole)


@given(messy_words)
def test_writing_no_new_marks_gives_the_word_back(text):
    word = read_word("ب" + text)
    assert word.write(word.written) == "ب" + text


@pytest.mark.parametrize(
    ("typed", "letters"),
    [
        ("جمـــيل", "جميل"),
        ("ك\u200cتاب", "كتاب"),
        ("سا\u0654ل", "سأل"),
        ("ﻛﺘﺎﺏ", "كتاب"),
        ("ﻷن", "لأن"),
        ("کتب", "كتب"),
    ],
)
def test_other_ways_of_typing_are_read_as_the_usual_letters(typed, letters):
    assert read_word(typed).letters == letters


@pytest.mark.parametrize(
    ("source", "ours"),
    [
        ("الأَرْضِ", "الْأَرْضِ"),
        ("ٱلْقَمَرُ", "الْقَمَرُ"),
        ("قالُوا", "قَالُوا"),
        ("لاَ", "لَا"),
        ("إلاّ", "إِلَّا"),
        ("قَوِيّاً", "قَوِيًّا"),
        ("فَتىً", "فَتًى"),
        ("وَاَللهُ", "وَاللَّهُ"),
        ("فِيْ", "فِي"),
        ("رَّبِّهِمْ", "رَبِّهِمْ"),
        ("التَزَمَ", "الْتَزَمَ"),
        ("مِائَةٌ", "مِائَةٌ"),
        ("عَمْرٍو", "عَمْرٍو"),
        ("اللَّذَيْنِ", "اللَّذَيْنِ"),
        ("نَهَاك", "نَهَاك?"),
        ("يَوم", "يَو?م?"),
        ("الشَمْسُ", "ال?ش?مْسُ"),
        ("باب", "ب?ا?ب?"),
    ],
)
def test_other_conventions_are_unified_and_missing_marks_masked(source, ours):
    assert nfc(shown(*unified(source))) == nfc(ours)


@pytest.mark.parametrize(
    ("word", "following", "linked"),
    [
        ("مِنْ", "البيت", "مِنَ"),
        ("مِنْ", "ابنه", "مِنِ"),
        ("مَنْ", "الذي", "مَنِ"),
        ("قَالَتْ", "الأم", "قَالَتِ"),
        ("عَلَيْكُمْ", "السلام", "عَلَيْكُمُ"),
        ("اشْتَرَوْا", "الدار", "اشْتَرَوُا"),
    ],
)
def test_the_linking_vowel_is_the_spoken_one(word, following, linked):
    letters, labels = unified(word)
    assert shown(letters, link(letters, labels, following)) == linked
