import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROWS = [
    "genre,reference,prediction",
    "<b>news</b>,كَتَبَ الْوَلَدُ. نَامَ زَيْدٌ,كُتَبَ الْوَلَدَ. نَامُ زَيْدٌ",
    "story,كَتَبَ سَلَامًا هُنَا,كُتَبَ سَلُامًا",
]


@pytest.fixture
def analysis(cli, write):
    seen = write("train.txt", ["كتب الولد"])
    return json.loads(
        cli("analyze", write("a.csv", ROWS), "--by", "Genre", "--seen", seen, "--html", "a.html", "--json")
    )


def test_errors_are_split_every_way(analysis):
    assert [(row["part"], row["WER_ce"]) for row in analysis["scores"][:2]] == [("<b>news</b>", 75), ("story", 100)]
    assert [(row["errors"], row["letters"]) for row in analysis["positions"]] == [(5, 18), (1, 4), (2, 3)]
    assert [(row["words"], row["WER"]) for row in analysis["familiarity"]] == [(3, 100), (4, 75)]
    assert list(analysis["confusions"][0].values()) == ["fatha", "damma", 4, 50]
    assert list(analysis["costliest_words"][1].values()) == ["كتب", 2, 2, "كَتَبَ", "كُتَبَ"]
    assert [(row["row"], row["errors"]) for row in analysis["worst_paragraphs"]] == [(2, 5), (1, 3)]


def test_a_models_lexicon_tells_seen_words(cli, write):
    file = write("a.csv", ["gold,pred", "كَتَبَ ضَغْثَظَقَ,كَتَبَ ضُغْثَظَقَ"])
    rows = json.loads(cli("analyze", file, "--seen", "embedded", "--json"))["familiarity"]
    assert [(row["words"], row["WER"]) for row in rows] == [(1, 0), (1, 100)]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_highlights_letters_without_breaking_their_joining(analysis):
    # A word whose letters fell apart would be drawn in their isolated shapes, which have other widths.
    widths = """word => {
        const before = word.getBoundingClientRect().width;
        word.textContent = word.textContent;
        return [before, word.getBoundingClientRect().width];
    }"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", requests.append)
        page.goto(Path("a.html").resolve().as_uri())
        assert len(requests) == 1
        assert page.get_by_text("<b>news</b>").is_visible()
        assert page.locator("p[dir=rtl] mark").all_inner_texts() == ["كُ", "لُا", "كُ", "دَ", "مُ"]
        assert page.locator("p[dir=rtl] del").inner_text() == "هُنَا"
        for word in page.locator(".pair > span").all():
            highlighted, plain = word.evaluate(widths)
            assert highlighted == pytest.approx(plain, abs=0.5)
