import pytest
from playwright.sync_api import expect

import diacritics
from diacritics import annotate, diacritize
from diacritics.choices import Style

TEXT = "حمل المتاع إلى السفينة قبل غروب الشمس"
MISSPELT = "😀 ذهبت الى المكتبه امس هل تريد ان تذهب معي"


@pytest.fixture
def demo(page):
    page.goto("/demo/")
    return page


def marked(demo):
    """The output, once the latest change has been answered."""
    expect(demo.locator("#demo")).to_have_attribute("data-state", "done")
    return demo.locator("#output").text_content()


def pick(demo, word, reading):
    demo.locator("#output").get_by_role("button", name=word, exact=True).click()
    demo.get_by_role("dialog").get_by_role("button").filter(has=demo.get_by_text(reading, exact=True)).click()


def test_text_is_marked_as_it_is_typed_in_every_style(demo):
    demo.get_by_label("Your text").press_sequentially(TEXT)
    assert marked(demo) == diacritize(TEXT)
    doubtful = [word.marked for word in annotate(TEXT).words if word.confidence < 0.8]
    assert demo.locator("#output .doubtful").all_text_contents() == doubtful != []
    expect(demo.get_by_role("status")).to_have_text(f"Marked. Doubtful words: {len(doubtful)}.")

    radios = demo.get_by_role("radio").all()
    assert [radio.get_attribute("value") for radio in radios] == list(Style)
    for radio in radios:
        radio.locator("..").click()
        assert marked(demo) == diacritize(TEXT, style=radio.get_attribute("value"))


def test_a_picked_reading_steers_the_rest_and_follows_its_word_through_edits(demo):
    demo.fill("#input", "😀😀\n" + TEXT)
    first, second, *_ = annotate(TEXT).words
    reading = first.alternatives[0].marked
    pinned = TEXT.replace(first.text, reading)
    follower = annotate(pinned).words[1]
    assert follower.marked != second.marked

    pick(demo, first.marked, reading)
    assert marked(demo) == diacritize("😀😀\n" + pinned)
    assert follower.marked in demo.locator("#output .followed").all_text_contents()

    pick(demo, follower.marked, other := follower.alternatives[0].marked)
    assert marked(demo) == diacritize("😀😀\n" + pinned.replace(second.text, other))
    demo.fill("#input", f"ثم 😀 {TEXT} بقليل")
    assert marked(demo) == diacritize(f"ثم 😀 {pinned.replace(second.text, other)} بقليل")
    assert demo.locator("#output .pinned").all_text_contents() == [reading, other]

    pick(demo, other, "Let the model decide")
    assert marked(demo) == diacritize(f"ثم 😀 {pinned} بقليل")
    demo.fill("#input", changed := f"ثم 😀 ي{TEXT} بقليل")
    assert marked(demo) == diacritize(changed)


def test_the_keyboard_alone_picks_a_reading(demo):
    demo.fill("#input", TEXT)
    marked(demo)
    word = annotate(TEXT).words[1]
    demo.focus("#download")
    for key in "Tab", "ArrowLeft", "Enter", "Escape":
        demo.keyboard.press(key)
    expect(demo.locator(":focus")).to_have_text(word.marked)
    for key in "Space", "ArrowDown", "Enter":
        demo.keyboard.press(key)
    expect(demo.locator(".pinned:focus")).to_have_text(word.alternatives[0].marked)
    demo.keyboard.press("Tab")
    expect(demo.locator("input[name=style]").first).to_be_focused()


def test_a_late_answer_never_replaces_a_newer_one(demo):
    # The first answer arrives whole, so that cancelling cannot stop it, and is then held back.
    demo.evaluate("""() => {
        const realFetch = fetch;
        window.arrived = new Promise(arrive => window.fetch = async (...request) => {
            window.fetch = realFetch;
            const answer = await (await realFetch(...request)).json();
            await new Promise(release => { window.release = release; arrive(); });
            return {ok: true, json: () => answer};
        });
    }""")
    demo.fill("#input", "النص القديم")
    demo.evaluate("arrived")
    demo.fill("#input", TEXT)
    assert marked(demo) == diacritize(TEXT)
    demo.evaluate("release(), new Promise(requestAnimationFrame)")
    assert marked(demo) == diacritize(TEXT)


def test_markup_stays_text_and_is_copied_and_downloaded_exactly(demo):
    text = ' <img src=x onerror="alert(1)"> كتب &amp; <b>الدرس</b>\n\n\t𐐷 ﻻ شيء\u200c '
    demo.fill("#input", text)
    assert marked(demo) == diacritize(text)
    expect(demo.locator("#output :not(span)")).to_have_count(0)
    expect(demo.locator("#count")).to_have_text(f"{len(text)} of 5000")

    demo.click("#copy")
    expect(demo.get_by_role("status")).to_have_text("Copied.")
    assert demo.evaluate("navigator.clipboard.readText()") == diacritize(text)
    with demo.expect_download() as download:
        demo.click("#download")
    assert download.value.path().read_bytes() == diacritize(text).encode()

    demo.click("#clear")
    expect(demo.locator("#output")).to_be_empty()
    expect(demo.locator("#copy")).to_be_disabled()


def test_corrections_and_punctuation_are_shown_and_a_correction_can_be_declined(demo, violations):
    edits = diacritics.find_edits(MISSPELT)
    demo.fill("#input", MISSPELT)
    demo.get_by_role("switch", name="Correct the spelling").check()
    assert marked(demo) == diacritize(diacritics.correct(MISSPELT))
    assert demo.locator("#edits del").all_text_contents() == [edit.original for edit in edits] != []
    assert demo.locator("#edits ins").all_text_contents() == [edit.replacement for edit in edits]

    demo.get_by_role("switch", name="Add punctuation").check()
    assert marked(demo) == diacritics.restore(MISSPELT)
    corrected = diacritics.strip(demo.locator("#output .corrected").all_text_contents())
    assert corrected == " ".join(edit.replacement for edit in edits).split()
    added = [sign for sign in diacritics.restore(MISSPELT) if sign in ".،؟!:؛-"]
    assert demo.locator("#output .punctuation").all_text_contents() == added != []
    assert violations() == []

    demo.locator("#edits input").first.uncheck()
    assert marked(demo) == diacritize(diacritics.punctuate(diacritics.apply_edits(MISSPELT, edits[1:])))
    expect(demo.locator("#edits input").first).to_be_focused()


def test_problems_are_told_in_the_pages_language_and_pass(page):
    page.goto("/ar/demo/")
    page.fill("#input", "hello")
    expect(page.get_by_role("alert")).to_contain_text("ليس في النص حروف عربية")
    page.fill("#input", "ب" * 5001)
    expect(page.get_by_role("alert")).to_contain_text("النص أطول")

    page.route("**/api/*", lambda route: route.abort(), times=1)
    page.fill("#input", TEXT)
    expect(page.get_by_role("alert")).to_contain_text("تعذّر الوصول")
    page.get_by_role("button", name="أعد المحاولة").click()
    assert marked(page) == diacritize(TEXT)
    expect(page.locator("#problem")).to_be_empty()
