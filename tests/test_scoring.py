import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SHARED
from hypothesis import assume, given
from hypothesis import strategies as st
from plain_scorer import plain_score
from strategies import texts

from diacritics import score, strip
from diacritics.runs.grading import Inputs, grade
from diacritics.scoring.counts import Column
from diacritics.scoring.score import PROTOCOLS
from diacritics.scoring.statistics import p_values

SENTENCE = "ذَهَبَ الطَّالِبُ إِلَى الْمَدْرَسَةِ"
EXPECTED_FILE = SHARED / "scorer-cases" / "expected.json"
EXPECTED = json.loads(EXPECTED_FILE.read_text()) if EXPECTED_FILE.exists() else {"": {"": {}}}


@pytest.mark.parametrize(("file", "protocol"), [(file, protocol) for file in EXPECTED for protocol in EXPECTED[file]])
def test_each_protocol_gives_its_own_evaluators_figures(shared, file, protocol):
    paragraphs = Inputs(file.split(".")[0], protocol=protocol).read(shared / "scorer-cases" / file)
    figures = grade(paragraphs, protocol).pooled.to_dict()
    assert {key: figures[key] for key in EXPECTED[file][protocol]} == EXPECTED[file][protocol]


@st.composite
def related_texts(draw):
    words = draw(st.lists(texts, max_size=5))
    changes = [lambda word: word, strip, lambda word: word + "\u064e", lambda _: "", lambda word: f"{word} {word}"]
    return " ".join(draw(st.sampled_from(changes))(word) for word in words), " ".join(words)


@given(st.lists(related_texts(), min_size=1, max_size=4))
def test_the_fast_scorer_equals_the_plain_one(pairs):
    predictions, references = zip(*pairs, strict=True)
    assume("".join(references).strip())
    assert score(predictions, references).metrics() == plain_score(predictions, references)


@given(texts, st.sampled_from(list(PROTOCOLS)))
def test_a_text_has_no_errors_against_itself(text, protocol):
    figures = score([text, SENTENCE], [text, SENTENCE], protocol).to_dict()
    assert (figures["DER_ce"], figures["WER_ce"], figures["altered"]) == (0, 0, 0)


def test_sadeed_drops_a_word_that_faces_a_stray_mark():
    assert score(["ب", SENTENCE], ["\u064e", SENTENCE], "sadeed").to_dict()["dropped"] == 1


@given(related_texts(), st.sampled_from(["sadeed", "catt", "spoken", "spoken-marked-only"]))
def test_errors_without_endings_are_among_those_with_them(pair, protocol):
    counts = score([pair[0], SENTENCE], [pair[1], SENTENCE], protocol).counts
    assert (counts >= 0).all()
    if protocol != "catt":  # an edit distance need not fall when tags are blanked
        assert (counts[:, Column.INNER_LETTER_ERRORS] <= counts[:, Column.LETTER_ERRORS]).all()


@pytest.mark.parametrize(
    ("prediction", "der", "wer"),
    [
        (SENTENCE[:-1] + "\u064f", 5.26, 25.0),
        (SENTENCE.replace("إِلَى ", ""), 15.79, 25.0),
        (SENTENCE + " فِي الصَّبَاحِ", 29.63, 33.33),
        (SENTENCE + "، (16 / 176)", 0, 0),
        (SENTENCE.replace("\u064e\u0651", "\u0651\u064e").replace("ه", "هـ"), 0, 0),
    ],
)
def test_worked_examples(prediction, der, wer):
    figures = score([prediction], [SENTENCE]).metrics()
    assert (figures["DER_ce"], figures["WER_ce"]) == (der, wer)


@pytest.mark.parametrize(
    ("prediction", "reference", "wer"),
    [
        ("مِنْ هَٰذَا", "مِن هَذا", 0),
        ("كِتَابًا", "كِتاباً", 0),
        ("اِسْتَمَعَ إِلَى", "اسْتَمَعَ إلى", 0),
        ("لِاسْمٍ يَقُولُ فِيهِ", "لاسْمٍ يَقولُ فيهِ", 0),
        ("كُتِبَ", "كَتَبَ/كُتِبَ", 0),
        ("كُتُبٌ", "كَتَبَ/كُتِبَ", 100),
        ("كُتِبَ 12 abc", "كَتَبَ 12", 100),
        ("فِي وَقْتٍ", "فِي وَقْتِ", 50),
        ("ذَهَبُ وَلَدٌ", "ذَهَب وَلَدٌ", 50),
    ],
)
def test_spoken_ignores_style_and_nothing_else(prediction, reference, wer):
    assert score([prediction], [reference], "spoken").metrics()["WER_ce"] == wer


def test_spoken_takes_the_closest_alternative_as_a_whole():
    assert score(["كَتِبَ"], ["كَتَبَ/كُتِبَ/كُتُبٌ"], "spoken").metrics()["DER_ce"] == 33.33


def test_marked_only_skips_the_letters_that_the_reference_leaves_bare():
    assert score(["كُتِبَ"], ["كَتبَ"], "spoken-marked-only").metrics()["DER_ce"] == 50


def test_spoken_gives_the_known_figure_for_catt_ed(shared):
    paragraphs = Inputs("catt").read(shared / "scorer-cases" / "catt.catt-ed.txt")
    assert grade(paragraphs, "spoken").pooled.metrics()["WER_ce"] == pytest.approx(17.6, abs=0.05)


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        (["a"], ["a", "b", "c"], "1 predictions for 3 references"),
        (["a", "b"], ["a"], "2 predictions for 1 references"),
        (SENTENCE, [SENTENCE], "bare string"),
        ([SENTENCE], SENTENCE, "bare string"),
        ([], [], "empty"),
        ([""], [" "], "empty"),
        ([SENTENCE], [None], r"references\[0\]"),
        ([[SENTENCE]], [SENTENCE], r"predictions\[0\]"),
        (pd.DataFrame({"a": ["b"]}), ["a"], "DataFrame"),
    ],
)
def test_bad_arguments_are_refused(predictions, references, message):
    with pytest.raises(ValueError, match=message):
        score(predictions, references)


@pytest.mark.parametrize(
    ("protocol", "message"), [("fadel", "prediction 1"), ("sadeed", "drops every"), ("x", "choose")]
)
def test_a_protocol_that_cannot_score_says_so(protocol, message):
    with pytest.raises(ValueError, match=message):
        score(["كَتَبَ"], [SENTENCE], protocol)


def test_missing_predictions_are_scored_as_empty_and_counted():
    figures = score(pd.Series([None, float("nan"), pd.NA, SENTENCE], dtype=object), iter([SENTENCE] * 4)).to_dict()
    assert (figures["WER_ce"], figures["empty"], figures["altered"], figures["paragraphs"]) == (75, 3, 3, 4)


def test_the_signature_follows_the_protocol_and_the_references_alone(sentences):
    signature = score(sentences, sentences).signature
    assert score(strip(sentences), [text + "\r\n" for text in sentences]).signature == signature
    assert score(sentences, sentences, "catt").signature != signature
    assert score(sentences[1:], sentences[1:]).signature != signature


def test_the_interval_matches_the_binomial_one():
    result = score(["بَ"] * 1600 + ["بُ"] * 400, ["بَ"] * 2000)
    spread = 196 * (0.2 * 0.8 / 2000) ** 0.5
    assert result.intervals()["WER_ce"] == pytest.approx((20 - spread, 20 + spread), abs=0.25)
    assert result.intervals(seed=1) == result.intervals(seed=1)


def test_the_paired_test_matches_the_exact_sign_test():
    # The systems differ on 12 paragraphs, 10 to 2: the exact two-sided p is 158 / 4096.
    first = score(["بُ"] * 10 + ["بَ"] * 2 + ["بُ"] * 30, ["بَ"] * 42).counts
    second = score(["بَ"] * 10 + ["بُ"] * 2 + ["بُ"] * 30, ["بَ"] * 42).counts
    assert p_values([first, second], 20_000, 0)["WER_ce"] == pytest.approx(158 / 4096, abs=0.005)
    assert p_values([first, np.copy(first)], 100, 0)["WER_ce"] == 1


def test_the_studys_module_works_in_the_checkout():
    code = """
import sys
from Evaluation_Functions_Corrected import *
given, wanted = ["ذَهَبُ إِلَى هُنَا"], ["ذَهَبَ، زَيْدٌ إِلَى"]
assert list(compute_der_wer(given, wanted)) == ["DER_ce", "DER_noce", "WER_ce", "WER_noce"]
assert (compute_der(["ذَهَبُ"], ["ذَهَبَ"]), compute_wer(["ذَهَبُ"], ["ذَهَبَ"], ce=False)) == (33.33, 0)
assert align_words(["ذَهَبُ إِلَى"], wanted) == [("ذَهَبَ", "ذَهَبُ"), ("زَيْدٌ", None), ("إِلَى", "إِلَى")]
assert align_words(["ب ج"], ["ب د"]) == [("ب", "ب"), ("د", None), (None, "ج")]
assert strip_diacritics("هَٰـذَا") == "هذا"
assert clean_and_tokenize("قَالَ: ٣ (4 / 5) \\u064e") == ["قَالَ", "3", "\\u064e"]
assert not {"onnxruntime", "typer", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_the_scorer_comparison_shows_the_studys_cases_and_a_real_run(write, sentences):
    rows = [f"{text},{text}" for text in sentences[:3]] + [f"{sentences[3]},{sentences[3]} نَعَمْ"]
    file = write("run.csv", ["gold,my_prediction", *rows])
    command = [sys.executable, ROOT / "Evaluation_Scorer_Comparison.py", "--predictions", file]
    printed = " ".join(subprocess.check_output(command).decode().split())
    assert "three words appended discarded discarded 32.14 42.86" in printed
    assert "sadeed DIFFERENT corrected SAME" in printed
    assert "discards 1 of 4 paragraphs (25.0%), which hold 100.0% of the errors" in printed
