import json

import pytest
from conftest import ROOT
from playwright.sync_api import expect

PHONE, DESKTOP = {"width": 320, "height": 700}, {"width": 1280, "height": 800}
PAGES = {"/": ("en", "ltr"), "/ar/": ("ar", "rtl"), "/demo/": ("en", "ltr"), "/ar/demo/": ("ar", "rtl")}


@pytest.fixture(scope="module")
def results():
    return json.loads((ROOT / "Reports" / "results.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_accessible_on_a_desktop_and_on_a_phone_in_the_dark(page, violations, path):
    page.goto(path)
    assert tuple(page.evaluate("[document.documentElement.lang, document.dir]")) == PAGES[path]
    assert page.locator("link[rel=canonical]").get_attribute("href") == "https://site.example" + path
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    for size, scheme in (DESKTOP, "light"), (PHONE, "dark"):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        if "demo" in path:
            page.click("#example")
            page.locator("#output [role=button]").first.click()
        assert violations() == []
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        page.keyboard.press("Escape")
    assert "Amiri" in page.evaluate("[...document.fonts].filter(f => f.status == 'loaded').map(f => f.family)")


@pytest.mark.parametrize("path", PAGES)
def test_links_lead_somewhere_and_the_other_language_keeps_the_page(page, path):
    page.goto(path)
    for link in set(page.eval_on_selector_all("a[href^='/']", "links => links.map(link => link.href)")):
        response, anchor = page.request.get(link), link.partition("#")[2]
        assert response.ok, link
        assert not anchor or f'id="{anchor}"' in response.text()
    twin = path.removeprefix("/ar") if path.startswith("/ar") else "/ar" + path
    expect(page.locator("a[hreflang]")).to_have_attribute("href", twin)
    assert page.locator("script").count() == ("demo" in path)


@pytest.mark.parametrize(("path", "ours"), [("/", "Measured by us"), ("/ar/", "من قياسنا")])
def test_the_figures_are_the_reports_and_say_whose_they_are(page, results, path, ours):
    page.goto(path)
    systems = {system["id"]: system for system in results["systems"]}
    read = """rows => rows.map(row => [
        row.closest('figure')?.id ?? 'all', row.dataset.system, row.querySelector('.origin').textContent.trim(),
        [...row.querySelectorAll('td[lang], td [lang]')].map(cell => cell.textContent.trim())])"""
    rows = page.eval_on_selector_all("tr[data-system]", read)
    assert {chart for chart, *_ in rows} == {"best", "zero-shot", "registers", "positions", "all"}
    for chart, name, origin, figures in rows:
        system = systems[name]
        assert (origin == ours) == (system["origin"] == "measured")
        rates = {"best": system["pooled"], "zero-shot": system["macro"], "all": system["pooled"] or system["macro"]}
        rates["registers"] = system["registers"].get("CA")
        if chart in rates:
            assert float(figures[0]) == pytest.approx(rates[chart]["DER_ce"], abs=0.0051)
        if chart != "all":
            assert (system["test_set"], system["protocol"]) == ("sadeed-diac-25", "corrected")
    expect(page.locator(".headline")).to_contain_text(f"{systems['embedded']['pooled']['WER_ce']:.2f}%")

    for finding in results["findings"]:
        expect(page.locator(f"#{finding['id']} .verdict.{finding['verdict']}")).to_be_visible()
        expect(page.locator(f"#{finding['id']} h3")).to_have_attribute("lang", PAGES[path][0])
