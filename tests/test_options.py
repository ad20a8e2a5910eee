"""Styles, confidence and a user's lexicon."""

import json
import os
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from strategies import bare_words, texts

from diacritics import annotate, diacritize, strip
from diacritics.choices import Style
from diacritics.errors import InputError


def nfc(text):
    return unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("pausal", "عَادَ الْمُسَافِرُ إِلَى الْبَيْتْ. وَقَرَأَ كِتَابَا، ثُمَّ نَامَ فِي «الْغُرْفَةْ»"),
        ("pausal", "هَذَا هُوَ الْحَقّ!"),
        ("no-endings", "قَرَأ الْوَلَد كِتَابا عَن الْحَقّ فِي الْمَدْرَسَة"),
        ("light", "قالَ الطّالِبُ وَالْمُديرُ إِنَّ النّورَ في الْبَيْتِ"),
        ("hints", "الطالب في المدينة"),
    ],
)
def test_styles(style, expected):
    assert nfc(diacritize(strip(expected), style=style)) == nfc(expected)


def test_hints_mark_the_reading_that_a_reader_would_not_assume():
    assert "مَنْ" in diacritize("من أنت؟", style="hints")
    assert diacritize("خرج من المدينة", style="hints").endswith(" من المدينة")


@given(texts, st.sampled_from(Style))
def test_no_style_alters_the_text_or_drops_a_writers_mark(text, style):
    remaining = iter(marked := diacritize(text, style=style))
    assert strip(marked) == strip(text)
    assert all(character in remaining for character in text)


@given(st.lists(bare_words, max_size=6).map(" ".join), st.sampled_from(["light", "no-endings", "hints"]))
def test_a_lighter_style_only_leaves_marks_out(text, style):
    remaining = iter(diacritize(text))
    assert all(character in remaining for character in diacritize(text, style=style))


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_the_documented_recipe_feeds_espeak(monkeypatch):
    (recipe,) = re.findall(r"echo .*\n?.*espeak-ng.*", (ROOT / "docs" / "speech.md").read_text("utf-8"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run(["bash", "-o", "pipefail", "-c", recipe], check=True)
    spoken = subprocess.check_output(["bash", "-c", recipe.replace("-w speech.wav", "-q --ipa")], text=True)
    assert Path("speech.wav").stat().st_size > 20_000
    assert re.sub("[ˈˌ]", "", spoken).split()[1::2] == ["almuʕallimu", "almadrasah"]


@given(texts, st.sampled_from(Style))
def test_an_annotation_points_into_both_texts(text, style):
    annotation = annotate(text, style=style)
    assert (annotation.input, annotation.output) == (text, diacritize(text, style=style))
    for word in annotation.words:
        assert text[word.start : word.end] == word.text
        assert annotation.output[word.marked_start : word.marked_end] == word.marked
        assert "".join(map("".join, word.letters)) == word.marked
        assert 0 <= word.confidence + sum(other.confidence for other in word.alternatives) <= 1.001
        assert all(strip(other.marked) == strip(word.text) for other in word.alternatives)


def test_a_strange_name_is_doubtful_and_a_homograph_has_other_readings():
    _, name, particle, _ = annotate("زرت كوالاتيمبور في الصيف").words
    assert name.confidence < 0.5 < 0.98 < particle.confidence
    (word,) = annotate("كتب").words
    assert {"كَتَبَ", "كُتِبَ"} <= {word.marked, *(other.marked for other in word.alternatives)}
    assert annotate("عَلَمٌ").words[0].confidence == 1


def test_confidence_is_calibrated_on_the_validation_news():
    references = (ROOT / "data" / "validation" / "news.txt").read_text("utf-8")
    pairs = zip(annotate(strip(references)).words, annotate(references).words, strict=True)
    judged = sorted((word.confidence, word.marked != reference.text) for word, reference in pairs)
    errors = sum(is_wrong for _, is_wrong in judged)
    assert sum(1 - confidence for confidence, _ in judged) == pytest.approx(errors, rel=0.25)
    assert sum(is_wrong for _, is_wrong in judged[: len(judged) // 10]) > 0.5 * errors


def test_json_has_an_object_for_each_line(cli):
    lines = cli("diacritize", "--json", "--style", "pausal", stdin="ذهب الولد\r\n\nok نعم".encode()).splitlines()
    expected = annotate(["ذهب الولد\r\n", "\n", "ok نعم"], style="pausal")
    assert list(map(json.loads, lines)) == [annotation.to_dict() for annotation in expected]


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        ("عُمَان", "عمان وعمان بعمان ولعمان", ["عُمَان", "وَعُمَان", "بِعُمَان", "وَلِعُمَان"]),
        ("سُنْدَار", "السندار بالسندار للسندار سندارهم", ["السُّنْدَار", "بِالسُّنْدَار", "لِلسُّنْدَار", "سُنْدَار"]),
        ("الْقُمْرَة", "للقمرة والقمرة", ["لِلْقُمْرَة", "وَالْقُمْرَة"]),
        ("زُومَة", "زومتنا", ["زُومَت"]),
        ("أُوبَامَا", "اوباما لأوباما", ["اُوبَامَا", "لِأُوبَامَا"]),
        ("رِيَالْ مَدْرِيدْ", "لريال مدريد", ["لِرِيَالْ", "مَدْرِيدْ"]),
        ("بِنْ-غُورْيُونْ", "بن-غوريون", ["بِنْ-غُورْيُونْ"]),
        ("زِير", "وزير", ["وَزِير"]),
        ("دُرّ", "بدر", ["بَدْر"]),
        ("عَلَم", "عِلم", ["عِل"]),
    ],
)
def test_a_lexicon_wins_with_particles_attached(entry, text, expected):
    marked = nfc(diacritize(text, lexicon=[entry])).split()
    assert [word[: len(start)] for word, start in zip(marked, map(nfc, expected), strict=True)] == list(
        map(nfc, expected)
    )


def test_the_model_supplies_what_an_entry_leaves_open():
    assert diacritize("ارتفع العلم فوق العلم", lexicon={"علم": "عَلَم"}).split()[1::2] == ["الْعَلَمُ", "الْعَلَمِ"]
    assert diacritize("ذهب الولد وفي يده ذهب", lexicon=["ذَهَبَ/ذَهَبٌ"]).split()[::4] == ["ذَهَبَ", "ذَهَبٌ"]
    assert diacritize("بريال واحد", lexicon=["رُيَالْ مَدْرِيدْ"]) == diacritize("بريال واحد")


@given(texts, st.lists(bare_words, max_size=3))
def test_no_lexicon_alters_the_text(text, words):
    entries = [
        entry for entry in diacritize([*words, *text.split()[:3]], replace=True) if re.fullmatch("[ء-ؿف-ْ]+", entry)
    ]
    entries = [entry for entry in entries if entry != strip(entry)]
    assert strip(diacritize(text, lexicon=entries)) == strip(text)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.txt", "\ufeff# names\r\n\r\nعَمَانْ  # ours\r\n"),
        ("terms.txt", "عمان\tعَمَانْ\n"),
        ("terms.csv", "My terms\nword;reading;note\nعمان;عَمَانْ;بلد\n"),
        ("terms.tsv", "عمان\tعَمَانْ\n"),
    ],
)
def test_a_lexicon_file_is_read_as_people_save_it(cli, write, name, content):
    assert cli("diacritize", "في عمان", "--lexicon", write(name, content)) == "فِي عَمَانْ\n"


def test_a_changed_lexicon_is_read_again(write):
    assert diacritize("عمان", lexicon=write("terms.txt", ["عَمَانْ"])) == "عَمَانْ"
    assert diacritize("عمان", lexicon=write("terms.txt", ["عُمَّانْ"])).startswith("عُم")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lexicon": ["عُمَان", "مسقط"]}, "entry 2 .* no marks"),
        ({"lexicon": {"مسقط": "عُمَان"}}, "same letters"),
        ({"lexicon": ["عَُمَان"]}, "cannot go together"),
        ({"lexicon": "missing.txt"}, "no lexicon file"),
        ({"style": "loud"}, "choose from full, pausal"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        diacritize("نص", **options)
