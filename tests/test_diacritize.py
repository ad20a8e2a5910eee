"""The embedded model, through the Python call."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import bare_words, texts

from diacritics import diacritize, score, strip
from diacritics.data.corpus import Form
from diacritics.tagger.tagger import EMBEDDED, Tagger

MARK_RUNS = re.compile("[\u064b-\u0652]+")
LEGAL = re.compile("\u0651?[\u064b-\u0650]|\u0652")


def nfc(text):
    return unicodedata.normalize("NFC", text)


def marks_of(text):
    return MARK_RUNS.findall(text)


def is_subsequence(short, long):
    remaining = iter(long)
    return all(character in remaining for character in short)


@given(texts)
def test_only_marks_are_added(text):
    marked = diacritize(text)
    assert strip(marked) == strip(text)
    assert is_subsequence(text, marked)


@given(texts, st.booleans())
def test_a_second_pass_changes_nothing(text, replace):
    marked = diacritize(text, replace=replace)
    assert diacritize(marked) == marked


@given(st.lists(bare_words, max_size=6).map(" ".join))
def test_only_legal_combinations_come_out(text):
    assert all(map(LEGAL.fullmatch, marks_of(diacritize(text))))


@given(
    st.lists(st.text("كتبماولي\u064b\u064e\u064f\u0650\u0651\u0652", min_size=1, max_size=6), max_size=4).map(" ".join)
)
def test_legal_marks_are_completed_legally(text):
    if all(re.fullmatch("\u0651?[\u064b-\u0650]?|\u0652", run) for run in marks_of(text)):
        assert all(LEGAL.fullmatch(run) or run == "\u0651" for run in marks_of(diacritize(text)))


@given(st.lists(texts, max_size=5))
def test_a_batch_gives_what_each_text_gives_alone(batch):
    assert diacritize(batch) == [diacritize(text) for text in batch]


def test_scores_are_the_same_to_the_bit_in_any_batch(sentences):
    words = strip(" ".join(sentences)).replace(".", "").replace("،", "").replace(":", "").replace("؟", "").split()
    forms = [Form(""), *(Form(word, bytes(len(word))) for word in words)]
    lines = [list(range(start, start + size)) for size in (1, 7, 8, 110) for start in (1, 5, 20)]
    wanted = np.arange(len(forms)) > 0
    together = Tagger.load(EMBEDDED).score(forms, lines, wanted)
    tagger = Tagger.load(EMBEDDED)
    alone = [
        tagger.score([forms[0], *(forms[n] for n in line)], [list(range(1, len(line) + 1))], wanted[: len(line) + 1])
        for line in lines
    ]
    assert np.array_equal(together, np.concatenate(alone))


def test_threads_do_not_change_the_result(sentences):
    lines = strip(sentences) * 40
    expected = diacritize(lines, threads=1)
    assert diacritize(lines, threads=3) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(diacritize, lines)) == expected


def test_the_sample_is_marked_well(sentences):
    assert score(diacritize(strip(sentences)), sentences).metrics()["WER_ce"] < 8


@pytest.mark.parametrize("repeats", [40, 2000])
def test_a_long_line_without_stops_is_marked_to_the_last_word(repeats):
    text = " ".join(["وصل القطار إلى المحطة صباحا"] * repeats)
    marked = diacritize(text)
    assert strip(marked) == text
    assert all(map(marks_of, marked.split()))


@pytest.mark.parametrize(
    "text",
    [
        "طلع الفجر\r\n\r\nونام الحارس\n",
        "اشتريت 3 هواتف (Pixel)، بسعر جيد!",
        "أكلت العنب والتين",
        "سافر إسحاق من ألمانيا",
        "صباح \u0670 الخير",
        "شارع 14 في پاريس",
        "\u202bمرحبا بكم 👨‍👩‍👧\u202c\t ۞ ذلك الكتاب ۛ ﴿٢﴾",
    ],
)
def test_awkward_text_comes_back_whole_with_every_word_marked(text):
    marked = diacritize(text)
    assert strip(marked) == text
    assert all(map(marks_of, re.findall("[ء-ْپ]+", marked)))


@pytest.mark.parametrize(
    "link",
    [
        "https://ar.wikipedia.org/wiki/لغة_عربية",
        "WWW.مثال.مصر",
        "example.com/كتاب?q=قلم",
        "أحمد.علي@مثال.مصر",
        "a@b.co",
    ],
)
def test_links_stay_bare_and_the_text_around_them_is_marked(link):
    before, middle, after = diacritize(f"راجع {link} اليوم").split()
    assert middle == link
    assert marks_of(before)
    assert marks_of(after)


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("يوم جمـــيل", "يوم جميل"),
        ("ك\u200dتب الو\u200cلد\u200f الدرس", "كتب الولد الدرس"),
        (unicodedata.normalize("NFD", "سأل المؤمن إخوته عن آية"), "سأل المؤمن إخوته عن آية"),
        ("ﻛﺘﺐ ﺍﻟﻮﻟﺪ ﺍﻟﺪﺭﺱ ﺑﻼ ﺧﻄﺄ", "كتب الولد الدرس بلا خطأ"),
        ("الکتاب الجدید فی البیت علی الطاولة", "الكتاب الجديد في البيت على الطاولة"),
    ],
)
def test_other_ways_of_typing_get_the_usual_marks_and_are_not_rewritten(typed, usual):
    marked = diacritize(typed)
    assert strip(marked) == typed
    assert marks_of(marked) == marks_of(diacritize(usual))


def test_missing_hamzas_are_read_but_not_restored():
    assert nfc(diacritize("اخذ احمد الكتاب الى امه")) == nfc("اَخَذَ اَحْمَدُ الْكِتَابَ اِلَى اُمِّهِ")


def test_a_written_mark_is_kept_and_steers_the_sentence():
    assert nfc(diacritize("كُتب الدرس")) == nfc("كُتِبَ الدَّرْسُ")
    assert nfc(diacritize("كُتب الدرس أمس")) == nfc("كُتِبَ الدَّرْسُ أَمْسِ")
    assert diacritize("كَتب الدرس").startswith("كَتَبَ")


@pytest.mark.parametrize("text", ["هَذَا عَلَمٌ", "ٱلْكِتَٰبَ", "قَوِيّاً", "قَوِيًّا", "لاَ", "", " \n", "plain 123"])
def test_what_needs_no_marks_is_unchanged(text):
    assert diacritize(text) == text


def test_tanween_is_accepted_on_either_side_of_its_alef():
    assert diacritize("كان قويّاً").endswith("قَوِي\u0651ا\u064b")
    assert diacritize("كان قوي\u064b\u0651ا").endswith("قَوِي\u064b\u0651ا")
    assert diacritize("كان قويا").endswith("قَوِي\u0651\u064bا")
    assert diacritize("سريع جدًا").endswith("جِد\u0651\u064bا")


def test_replace_starts_afresh():
    assert diacritize("ذُهِبٌ الوِلد", replace=True) == diacritize("ذهب الولد")
    assert diacritize("http://a.b/كُتب", replace=True) == "http://a.b/كُتب"


def test_a_run_of_letters_too_long_for_a_word_is_left_alone():
    assert diacritize("ب" * 50_010) == "ب" * 50_010


@pytest.mark.parametrize("bad", [None, b"abc", 5, ["نص", None], {"a": "b"}])
def test_other_types_are_refused(bad):
    with pytest.raises(TypeError, match="string"):
        diacritize(bad)


def test_the_model_fits_its_size_limit():
    assert sum(file.stat().st_size for file in EMBEDDED.iterdir()) <= 25_000_000
