"""`punctuate`, `correct` and `restore`, with the embedded editor."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from random import Random

import docx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from strategies import texts

import diacritics
from diacritics import apply_edits, correct, diacritize, find_edits, punctuate, restore, strip
from diacritics.documents.formats import mark_source
from diacritics.editor.alignment import align
from diacritics.editor.candidates import FIRST_TYPO
from diacritics.editor.editor import EMBEDDED_EDITOR, JOIN, Suggestion, embedded_editor
from diacritics.editor.features import read_forms, spelling_of
from diacritics.editor.spellings import TO_SKELETON
from diacritics.errors import InputError
from diacritics.scoring.punctuation import remove_punctuation
from diacritics.systems import load_corrector, load_punctuator
from diacritics.tasks.correction import Corrector
from diacritics.tasks.edit_kinds import kind_of
from diacritics.tasks.punctuation import Punctuator
from diacritics.text.punctuation import PUNCTUATION
from diacritics.training.editing.slips import Misspeller
from diacritics.training.editing.slots import remove_marks

RAW = "ذهب الطالب الى المدرسه و قال ان الدرس لايمكن ان يبدأ قبل الساعه الثامنه"
RIGHT = "ذهب الطالب إلى المدرسة وقال إن الدرس لا يمكن أن يبدأ قبل الساعة الثامنة"
BARE = "وصل الوزير إلى العاصمة صباح اليوم وقال في مؤتمر صحفي إن المفاوضات مستمرة مشيرا إلى أن الاتفاق قريب"
with_errors = st.lists(st.one_of(texts, st.sampled_from([RAW, BARE, "و ", " ", "\n", "ايضاً", "»"])), max_size=5).map(
    "".join
)


@pytest.mark.parametrize(
    ("text", "wrong", "right", "kind"),
    [
        ("سافر {} القاهرة", "الى", "إلى", "hamza"),
        ("تراجع {} العالمي هذا العام", "الإقتصاد", "الاقتصاد", "hamza"),
        ("وصلت إلى {} الجديدة", "المدرسه", "المدرسة", "ta-marbuta"),
        ("وضعت الكتاب {} الطاولة", "علي", "على", "alef-maqsura"),
        ("قررت {} خفض الأسعار", "الحكزمة", "الحكومة", "typo"),
        ("هذا مقال {} ومفيد", "جمييييل", "جميل", "stretch"),
        ("هذا مقال {} ومفيد", "جمــــيل", "جميل", "stretch"),
        ("قرأت الكتاب {} المجلة", "و ايضا", "وأيضا", "join"),
        ("هذا امر {} قبوله", "لايمكن", "لا يمكن", "split"),
        ("تحدثت مع {} في المدرسة", "المعلمون", "المعلمين", "grammar"),
        ("كان الامر {} جدا", "صعب", "صعبا", "grammar"),
        ("نلتقي غدا {} الله", "انشاء", "إن شاء", "split"),
        ("وجاء أخوه {}", "ايضاً", "أيضاً", "hamza"),
    ],
)
def test_each_kind_of_error_is_mended_and_named(text, wrong, right, kind):
    edit = next(edit for edit in find_edits(text.format(wrong)) if edit.original == wrong)
    assert (edit.start, edit.replacement, edit.kind) == (text.index("{"), right, kind)
    assert 0.5 <= edit.confidence <= 1


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("شي", "شيء", "hamza"),
        ("مكانت", "مكانة", "ta-marbuta"),
        ("ترا", "ترى", "alef-maqsura"),
        ("الذي", "التي", "grammar"),
        ("يؤدي", "تؤدي", "grammar"),
        ("لاكن", "لكن", "typo"),
    ],
)
def test_kinds(old, new, kind):
    assert kind_of(old, new) == kind


@pytest.mark.parametrize(
    "kept",
    [
        "https://example.com/الى_المدرسه",
        "احمد@مثال.مصر",
        "#الاهلي_اليوم",
        "@الاداره",
        "المدرسه.pdf",
        "12,500.75",
        "﴿ان الصلوه كانت علي المومنين﴾",
        "{الاسم}",
        "قال تعالى: «وما ارسلنك الا رحمه»",
        "قال تعالى في كتابه: ((وما ارسلنك الا رحمه))",
        "﴾ان الصلوه كانت علي المومنين﴿",
        "وَأَقِيمُوا۟ ٱلصَّلَوٰةَ",
        "الْمَدْرَسَه",
        "ڤيكتوريا",
        "كرزيستوف بينديريتسكي",
    ],
)
def test_names_numbers_links_and_quotations_stay(kept):
    corrected = correct(f"ذهبت الى المدرسه ثم {kept} ثم رجعت الى البيت", confidence=0.5)
    assert corrected == f"ذهبت إلى المدرسة ثم {kept} ثم رجعت إلى البيت"


def test_a_verse_without_brackets_stays():
    verse = "إن هذان لساحران يريدان أن يخرجاكم من أرضكم"
    assert verse in correct(f"قرات في الكتاب الايه {verse} ثم سالت الاستاذ عنها", confidence=0.5)


class Eager:
    """Suggests something everywhere, so that only the guards hold it back."""

    def __init__(self, mark="."):
        self.chances = np.eye(8, dtype=np.float32)[1 + PUNCTUATION.index(mark)]

    def mark_chances(self, forms, lines):
        return np.tile(self.chances, (sum(map(len, lines)), 1))

    def suggest(self, forms, lines, least):
        words = [forms[token] for line in lines for token in line]
        return [Suggestion(place, JOIN if word == "و" else "غيره", 1.0) for place, word in enumerate(words)]


def test_verses_stay_across_the_cuts_of_a_line_and_across_lines():
    verse = "﴿اول ثان ثالث رابع خامس﴾ "
    long, wrapped = Corrector(Eager()).edit_texts([f"ذهب الولد هناك {verse}" * 1000, "قال ﴿قل هو\nالله احد﴾ ثم"])
    assert long == f"غيره غيره غيره {verse}" * 1000
    assert wrapped == "غيره ﴿قل هو\nالله احد﴾ غيره"


@pytest.mark.parametrize(
    ("reviser", "source", "expected"),
    [
        (
            Punctuator(Eager()),
            "> [!NOTE]\n> نص\\.\n\n- [x] مهمة\n\n1 مقدمة",
            "> [!NOTE]\n> نص\\.\n\n- [x] مهمة.\n\n1 مقدمة.",
        ),
        (Punctuator(Eager("!")), "انظر[مرجع] 5 000 مرة\n\n[مرجع]: a.md", "انظر[مرجع] 5 000! مرة!\n\n[مرجع]: a.md"),
        (Punctuator(Eager()), "# مقدمة\n\n<h2>عنوان</h2>\n\nنص", "# مقدمة\n\n<h2>عنوان</h2>\n\nنص."),
        (Corrector(Eager()), "و _هو_ و **هو**", "و _غيره_ و**غيره**"),
    ],
)
def test_no_edit_breaks_markdown(reviser, source, expected):
    assert mark_source(source, "markdown", reviser.edit_texts) == expected


def test_correct_text_stays(sentences):
    clean = list(map(strip, sentences))
    assert correct(clean) == clean
    assert correct(sentences) == sentences


def test_a_higher_confidence_makes_fewer_edits():
    assert correct(RAW) == RIGHT
    assert correct(RAW, confidence=1) != RIGHT
    with pytest.raises(InputError, match="confidence"):
        correct(RAW, confidence=0.2)
    with pytest.raises(TypeError, match="style"):
        punctuate(RAW, style="full")


def test_punctuation_is_restored():
    assert punctuate(BARE).endswith("مستمرة، مشيرا إلى أن الاتفاق قريب.")
    assert punctuate("هل تعرف أين يقع المتحف") == "هل تعرف أين يقع المتحف؟"
    assert punctuate("متى تأسست الجامعة تأسست الجامعة في عام 1950").startswith("متى تأسست الجامعة؟ ")


@pytest.mark.parametrize(
    "text",
    ["هل وصل القطار?", "قال: «سنعود غدا.»", "التفاصيل على الموقع https://example.com/a", "No Arabic here", "12", ""],
)
def test_no_mark_is_doubled_or_put_where_it_would_harm(text):
    assert punctuate(text) == text


@given(with_errors)
def test_punctuate_only_inserts_marks_before_spaces(text):
    edits = load_punctuator().find_edits([text])[0]
    assert punctuate(text) == apply_edits(text, edits)
    for edit in edits:
        assert edit.start == edit.end > 0
        assert edit.replacement in list(PUNCTUATION)
        assert not text[edit.start - 1].isspace()
        assert not text[edit.end : edit.end + 1].isalnum()


@given(with_errors)
def test_correct_changes_only_arabic_letters_and_spaces(text):
    corrected, others = correct(text), re.compile("[^\u0621-\u0652 \u00a0\u200e\u200f]")
    assert others.findall(corrected) == others.findall(text)
    assert corrected == apply_edits(text, find_edits(text))


@given(with_errors, st.integers(1, 9))
def test_a_stream_a_list_and_a_string_agree(text, size):
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    for reviser in (load_corrector(), load_punctuator()):
        assert (
            "".join(reviser.edit_stream(chunks)) == reviser.edit_texts([BARE, text])[1] == reviser.edit_texts([text])[0]
        )


def test_a_very_long_line_gets_no_stop_where_it_is_cut():
    text = " ".join([f"{BARE} {RAW}"] * 400)
    assert len(text) > 60_000
    marked = punctuate(text)
    assert remove_punctuation(marked).split() == text.split()
    assert not re.search(f"(?:إلى|الى|في|قبل|أن) ?[{PUNCTUATION}]", marked)
    assert correct(text).count("إلى المدرسة") == 400
    assert len([line for lines in load_corrector().find_in_stream([text]) for line in lines]) == 1


def test_threads_agree(sentences):
    lines = [remove_punctuation(strip(sentence)).replace("أ", "ا") for sentence in sentences] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(restore, lines)) == restore(lines, threads=2)


def test_edits_of_another_text_are_refused():
    with pytest.raises(InputError, match="another text"):
        apply_edits(RIGHT, find_edits(RAW))


def test_restore_is_the_three_in_a_row_and_spares_the_lexicon():
    assert restore(RAW, style="pausal") == diacritize(punctuate(correct(RAW)), style="pausal")
    assert strip(restore("ذهبت الى المدرسه", lexicon=["الْمَدْرَسَهْ"])).startswith("ذهبت إلى المدرسه")


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        (
            "html",
            "<p>ذهبت <b>الى</b> المدر<i>سه</i> <code>الى</code></p>",
            "<p>ذهبت <b>إلى</b> المدر<i>سة</i> <code>الى</code></p>",
        ),
        ("html", "<p>هذا امر لايمكن\r\nقبوله&nbsp;ابدا</p>", "<p>هذا أمر لا يمكن\r\nقبوله&nbsp;أبدا</p>"),
        ("markdown", "> قرأت الكتاب و\n> ايضا [المجله](الى.md)\n", "> قرأت الكتاب و\n> أيضا [المجلة](الى.md)\n"),
    ],
)
def test_only_the_prose_of_a_document_is_corrected(kind, source, expected):
    assert correct(source, format=kind) == expected


@given(st.lists(st.integers(0, len(RAW)), max_size=6))
def test_markup_anywhere_changes_no_letter_of_the_result(cuts):
    cuts = [0, *sorted(cuts), len(RAW)]
    source = "".join(f"<b>{RAW[start:end]}</b>" for start, end in pairwise(cuts))
    assert re.sub("</?b>", "", restore(source, format="html")) == restore(RAW)


def test_a_sentence_runs_on_from_cue_to_cue():
    cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:04,000\n{}\n"
    first = "هل تعرف أين يقع المتحف"
    assert punctuate(cues.format(first, "الوطني في هذه المدينة"), format="srt") == cues.format(
        first, "الوطني في هذه المدينة؟"
    )


def test_files_of_every_kind(cli, write):
    document = docx.Document()
    document.add_paragraph(RAW[:17]).add_run(RAW[17:]).bold = True
    document.save("in.docx")
    cli("restore", "in.docx", "-o", "out.docx")
    assert docx.Document("out.docx").paragraphs[0].text == restore(RAW)
    diacritics.correct_file(write("in.csv", ["id;text", f"الى;{RAW}"]), "out.csv", column="text")
    assert Path("out.csv").read_text("utf-8") == f"id;text\nالى;{RIGHT}\n"
    diacritics.punctuate_file(write("in.csv", ["id,text", f"1,{BARE}"], "cp1256"), "out.csv", column="text")
    assert Path("out.csv").read_text("cp1256") == f"id,text\n1,{punctuate(BARE)}\n"
    diacritics.restore_file(write("in.txt", f"{RAW}\r\n\r\n{BARE}", "utf-16"), "out.txt")
    assert Path("out.txt").read_bytes().decode() == restore(f"{RAW}\r\n\r\n{BARE}")


def test_the_commands(cli, write):
    text = f"{RIGHT}\r\n\r\nذهبت الى البيت\r\n"
    assert cli("punctuate", stdin=BARE.encode()) == punctuate(BARE)
    assert cli("correct", write("in.txt", text), "--diff") == "3: ذهبت [-الى-]{+إلى+} البيت\n"
    lines = list(map(json.loads, cli("correct", "in.txt", "--json").splitlines()))
    assert "".join(line["output"] for line in lines) == correct(text)
    assert lines[2]["edits"] == [edit._asdict() for edit in find_edits("ذهبت الى البيت")]
    assert "plain text" in cli("correct", write("in.html", text), "--diff", fails=True)
    assert "not for diacritics" in cli("diacritize", "نص", "--model", EMBEDDED_EDITOR, fails=True)


def test_both_models_fit_in_fifteen_megabytes():
    assert sum(file.stat().st_size for file in EMBEDDED_EDITOR.iterdir()) <= 15_000_000


@given(st.lists(st.text("اأبتسشلمنهويةىءرد", min_size=1, max_size=22), min_size=1, max_size=5))
def test_a_typing_candidate_is_one_slip_away(words):
    vocabulary = embedded_editor().vocabulary
    for word, choices in zip(words, read_forms(words, vocabulary).choices.tolist(), strict=True):
        typed = re.sub(r"(.)\1{2,}", r"\1", word).translate(TO_SKELETON)
        for choice in choices:
            if choice[0] >= FIRST_TYPO or choice[2] >= 0:
                assert OSA.distance(typed, spelling_of(choice, vocabulary).translate(TO_SKELETON)) <= 1


def test_alignment_finds_joins_splits_and_missing_marks():
    slots = align("و قال لايمكن ذلك ابدا", "وقال: لا يمكن ذلك أبدا.")
    assert [(slot.wanted, slot.joins) for slot in slots[:3]] == [("و", True), ("قال", False), ("لا يمكن", False)]
    assert [slot.mark for slot in slots] == [0, 1 + PUNCTUATION.index(":"), 0, 0, 1]


@pytest.mark.parametrize("seed", range(20))
def test_the_labels_of_injected_errors_give_the_text_back(seed):
    words = f"{RIGHT} ، {BARE} .".split() * 4
    slots = Misspeller(align(RAW, RIGHT) * 20).misspell(remove_marks(words, 1, Random(seed)), Random(seed))
    marks = np.array(["", *(f" {mark}" for mark in PUNCTUATION)])
    assert "".join(slot.wanted + marks[slot.mark] + " " * (not slot.joins) for slot in slots).split() == words
