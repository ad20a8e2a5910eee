"""An error analysis as one HTML page that loads nothing and runs no script."""

import re
from collections.abc import Sequence
from html import escape
from itertools import repeat
from typing import Any

from diacritics.report.tables import as_text, heading_of
from diacritics.scoring.corrected import LETTERS, MARKS

SECTIONS = {
    "scores": "Scores",
    "positions": "Errors by position",
    "familiarity": "Seen and unseen words",
    "confusions": "Mark confusions",
    "costliest_words": "Costliest words",
}

_LETTER = re.compile(f"[{LETTERS}]")
# A letter with its marks. Lam and alef stay together: they are drawn as one shape, which an element must not split.
_CLUSTER = re.compile(f"ل[{MARKS}]*[اأإآ][{MARKS}]*|.[{MARKS}]*")

# Wrong letters differ in colour alone: another font, weight or any padding would break the joining of letters.
_STYLE = """
:root { color-scheme: light dark; --wrong: #b3261e; --tint: #fde3e0; --right: #146c2e; --rule: #8884; }
@media (prefers-color-scheme: dark) { :root { --wrong: #ffb4ab; --tint: #5c1a15; --right: #8fdc9f; } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1, code { overflow-wrap: anywhere; } h2 { margin-top: 2.5rem; } h3 { font-size: 1rem; margin: 2rem 0 0; }
.tables { display: flex; flex-wrap: wrap; gap: 0 3rem; } section { max-width: 100%; overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--rule); text-align: left; white-space: nowrap; }
.number { text-align: right; }
[lang=ar] { font-family: Amiri, "Noto Naskh Arabic", "Traditional Arabic", "Geeza Pro", serif; font-size: 1.45rem; }
td[lang=ar] { text-align: right; padding-block: 0; line-height: 2; }
p[lang=ar] { font-size: 1.7rem; line-height: 2; margin: .5rem 0; border-top: 1px solid var(--rule); }
.pair { display: inline-flex; flex-direction: column; align-items: center; }
.pair small { color: var(--right); font-size: 75%; line-height: 1.5; }
mark { color: var(--wrong); background: var(--tint); }
del, ins { color: var(--wrong); } ins { text-decoration: underline wavy; text-underline-offset: .5em; }
"""


def render_page(title: str, analysis: dict[str, Any]) -> str:
    tables = "".join(
        f"<section><h2>{heading}</h2>{_table(analysis[key])}</section>"
        for key, heading in SECTIONS.items()
        if analysis[key]
    )
    paragraphs = "".join(
        f"<h3>Paragraph {row['row']}: {row['errors']} of {row['letters']} letters wrong</h3>"
        f'<p lang="ar" dir="rtl">{" ".join(_word(**word) for word in row["words"])}</p>\n'
        for row in analysis["worst_paragraphs"]
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Error analysis: {escape(title)}</title>
<style>{_STYLE}</style>
<h1>Error analysis: {escape(title)}</h1>
<p>Rates are percentages. <code>{escape(analysis["signature"])}</code></p>
<div class="tables">{tables}</div>
<h2>Worst paragraphs</h2>
<p>The prediction, as it is scored, without punctuation. <mark>Wrong letters</mark> have the reference beneath them;
<del>missing words</del> are struck out and <ins>inserted words</ins> underlined.</p>
{paragraphs or "<p>There are no errors.</p>"}
</html>
"""


def _table(rows: Sequence[dict[str, Any]]) -> str:
    def cell(tag: str, text: str, value: object) -> str:
        kind = ' lang="ar" dir="rtl"' if _LETTER.search(text) else "" if isinstance(value, str) else ' class="number"'
        return f"<{tag}{kind}>{escape(text)}</{tag}>"

    header = "".join(cell("th", heading_of(key), value) for key, value in rows[0].items())
    texts = as_text([list(row.values()) for row in rows])
    body = ("".join(map(cell, repeat("td"), cells, rows[0].values())) for cells in texts)
    return "<table>" + "".join(f"<tr>{cells}</tr>\n" for cells in (header, *body)) + "</table>"


def _word(reference: str, prediction: str, wrong_letters: list[int]) -> str:
    if not (reference and prediction):
        return f"<del>{escape(reference)}</del>" if reference else f"<ins>{escape(prediction)}</ins>"
    if not wrong_letters:
        return escape(prediction)
    parts, end = [], 0
    for cluster in _CLUSTER.findall(prediction):
        start, end = end, end + len(_LETTER.findall(cluster))
        is_wrong = any(start <= letter < end for letter in wrong_letters)
        parts.append(f"<mark>{escape(cluster)}</mark>" if is_wrong else escape(cluster))
    return f'<span class="pair"><span>{"".join(parts)}</span><small>{escape(reference)}</small></span>'
