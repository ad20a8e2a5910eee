"""Documents keep everything but the marks of their prose."""

import html
import json
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from diacritics import diacritize, diacritize_file, strip
from diacritics.choices import Format
from diacritics.data.tables import Table
from diacritics.data.writing import write_table
from diacritics.documents.formats import mark_source

SENTENCE = "ذهب الولد إلى المدرسة"
MARKED = diacritize(SENTENCE)


def passages(source, kind):
    """What is read as prose, a passage at a time, without the stop that stands in after a heading."""
    seen = []
    assert mark_source(source, kind, lambda texts: seen.extend(texts) or texts) == source
    return [" ".join(text.removesuffix(".").split()) for text in seen]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<p title="لا">نص <b>ط</b>ويل\nجدا</p><p>ثان<br>ثالث', ["نص طويل جدا", "ثان", "ثالث"]),
        ("<title>اسم</title><script>a<b;'لا'</script><style>/*لا*/</style><!-- لا -->", ["اسم"]),
        ("<P>شغل <CODE>لا <i>لا</i></CODE> الآن<pre>لا</pre><textarea>لا</textarea>", ["شغل x الآن"]),
        ("<option>لا</option><option value=1>نعم</option>", ["نعم"]),
        ("&#1603;تب&nbsp;الولد &amp; أخوه < هنا & هناك", ["كتب الولد & أخوه < هنا & هناك"]),
    ],
)
def test_the_prose_of_html(source, expected):
    assert passages(source, Format.HTML) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\ntitle: لا\n---\n# اسم\n\nنص **ط**ويل\nجدا", ["اسم", "نص طويل جدا"]),
        ("\n```\nلا\n```\n\n    لا\n\n- بند\n  ~~~\n  لا\n  ~~~\n- آخر", ["بند", "آخر"]),
        ("> أول\r\n> ثان `لا` و ``لا ` لا``", ["أول ثان x و x"]),
        ('انظر [هنا](لا_(لا) "لا") ![لا](لا.png) [هناك][لا] [لا]\n\n[لا]: /لا', ["انظر هنا \u200f هناك x"]),
        ("نص[^لا] [بين قوسين] <span title='لا'>هنا</span> $\\text{لا}$", ["نص بين قوسين هنا x"]),
        ("| أول | ثان |\n|---|---|\n| ثالث | `لا` |", ["أول", "ثان", "ثالث"]),
        ("---\n\nslug: لا\n...\n<div>\n<script>\na;\n\nلا\n</script>\n\n$$\nلا\n\nلا\n$$\n\nنص", ["نص"]),
        ("نص <CODE>لا</CODE> \\(لا\\) $2 \\text{لا}$ [هنا](لا(1(2))لا) $5 أو 6$", ["نص x x x هنا $5 أو 6$"]),
        ('<div title="لا">\nنص\n</div>', ["نص"]),
    ],
)
def test_the_prose_of_markdown(source, expected):
    assert passages(source, Format.MARKDOWN) == expected


def test_the_prose_of_subtitles():
    srt = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<i>أول</i>\r\nثان\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\nثالث"
    assert passages(srt, Format.SRT) == ["أول ثان", "ثالث"]
    assert passages(srt.replace("\r", "\r\r").replace("00:00:01", "\u200f00:00:01"), Format.SRT) == ["أول ثان", "ثالث"]
    vtt = "WEBVTT لا\n\nNOTE لا\n\nلا\n00:01.000 --> 00:02.000 region:لا\n<v لا>نص</v>\n\nNOTE\nلا\n"
    assert passages(vtt, Format.VTT) == ["نص"]


def test_context_runs_across_tags_and_wrapped_lines():
    marked = diacritize("<p>ذهب <a href='/ولد'>الو<b>لد</b></a>\r\nإلى &#1575;لمدرس&#1577;</p>", format="html")
    assert "'/ولد'" in marked
    assert html.unescape(re.sub("<.*?>", "", marked).replace("\r\n", " ")) == MARKED
    assert diacritize("&#1606;&#1593;&#1605;", format="html").isascii()


PIECES = [
    "كتب",
    "الولد",
    "ب",
    "\u064f",
    "\u0651",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    "<b>",
    "</b>",
    "<p",
    ">",
    "<",
    "&amp;",
    "&",
]
PIECES += [
    "`",
    "*",
    "_",
    "[",
    "]",
    "(",
    ")",
    ": ",
    "!",
    "|",
    "\\",
    "# ",
    "- ",
    "<!--",
    "-->",
    "00:01.000 --> 00:02.000",
]
sources = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(sources, st.sampled_from(["html", "markdown", "vtt"]), st.booleans())
def test_only_marks_change(source, kind, replace):
    source = "WEBVTT\n\n" * (kind == "vtt") + source
    remaining = iter(marked := diacritize(source, format=kind, replace=replace))
    assert strip(marked) == strip(source)
    assert replace or all(character in remaining for character in source)


@given(sources.map(strip))
def test_markdown_renders_as_it_did(source):
    before, after = (MarkdownIt().render(text) for text in (source, diacritize(source, format="markdown")))
    assert strip(after) == before
    assert re.findall("(?s)<code.*?</code>", after) == re.findall("(?s)<code.*?</code>", before)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1256", "iso-8859-6", "utf-16"])
def test_a_page_keeps_its_encoding(write, encoding):
    page = f'<meta charset="{encoding}">\r\n<p>{SENTENCE}</p>'
    diacritize_file(write("page.HTM", page, encoding), "page.HTM")
    assert Path("page.HTM").read_bytes() == page.replace(SENTENCE, MARKED).encode(encoding)


def test_a_word_document_keeps_its_runs_and_other_parts(cli):
    import docx

    document = docx.Document()
    paragraph = document.add_paragraph("ذهب الو")
    paragraph.add_run("لد إلى").bold = True
    paragraph.add_run(" المدرسة")
    document.add_table(1, 1).cell(0, 0).text = document.sections[0].header.paragraphs[0].text = "A & " + SENTENCE
    document.core_properties.title = SENTENCE
    document.save("in.docx")
    cli("diacritize", "in.docx", "-o", "out.docx")
    marked = docx.Document("out.docx")
    assert marked.paragraphs[0].text == MARKED
    assert [(strip(run.text), run.bold) for run in marked.paragraphs[0].runs][1] == ("لد إلى", True)
    assert marked.tables[0].cell(0, 0).text == marked.sections[0].header.paragraphs[0].text == "A & " + MARKED
    assert marked.core_properties.title == SENTENCE
    cli("strip", "out.docx", "-o", "back.docx")
    with zipfile.ZipFile("in.docx") as before, zipfile.ZipFile("back.docx") as after:
        assert list(map(before.read, before.namelist())) == list(map(after.read, after.namelist()))


@pytest.mark.parametrize(
    "table",
    [
        '\ufeffجدول الجمل\r\n\r\nاسم;النص;n\r\nولد;{0};007\r\n;;\r\n"بنت;";"{0}";=1+1\r\n',
        'اسم,النص\n"ولد\n""صغير""", "{0}"\nبنت,{0}',
        'اسم\tالنص\n"ولد\t{0}\n',
    ],
)
def test_a_column_is_marked_and_every_other_byte_stays(cli, write, table):
    file = write("table.csv", table.format(SENTENCE))
    assert cli("diacritize", file, "--column", "النص") == table.format(MARKED)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("id,text\n1,{0}\n2,{0}\n3,{0}\n", "2"),
        ("a.wav|{0}\nb.wav|{0}\n", "2"),
        ("text,type\n{0},image\n{0},text\n", "text"),
        ("key,ar\nhello,{0}\ninput,{0}\n", "ar"),
    ],
)
def test_a_cell_is_not_taken_for_the_header(write, table, column):
    diacritize_file(write("table.csv", table.format(SENTENCE)), "out.csv", column=column)
    assert Path("out.csv").read_text("utf-8") == table.format(MARKED)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
def test_a_column_of_other_tables(suffix):
    write_table(
        Path(f"in.{suffix}"), ["copy", "text", "n"], [[SENTENCE, SENTENCE, 1], ["", None, 2], ["", SENTENCE, 3]]
    )
    diacritize_file(f"in.{suffix}", f"out.{suffix}", column="Text")
    rows = [row for _, row in Table(Path(f"out.{suffix}")).rows()]
    assert rows == [[SENTENCE, MARKED, "1"], ["", "", "2"], ["", MARKED, "3"]]


def test_only_the_records_own_key_is_marked(write):
    records = [{"id": 1.50, "meta": {"text": SENTENCE}, "text": SENTENCE, "list": [SENTENCE]}]
    diacritize_file(write("in.json", json.dumps(records, indent=1)), "out.json", column="text")
    assert Path("out.json").read_text() == json.dumps([records[0] | {"text": MARKED}], indent=1)


def test_a_format_may_be_named_for_a_pipe_or_against_a_suffix(cli, write):
    assert cli("diacritize", "--format", "html", stdin=f"<a id=ولد>{SENTENCE}".encode()) == f"<a id=ولد>{MARKED}"
    assert cli("diacritize", write("a.md", "    " + SENTENCE), "--format", "text") == "    " + MARKED


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.docx", "-o", "out.docx"], "cannot read a.docx"),
        (["a.srt"], "no subtitle cue"),
        (["a.xlsx", "-o", "out.xlsx"], "--column"),
        (["a.csv", "--column", "missing"], "its columns are: id, text"),
        (["a.csv", "--column", "text", "-o", "out.xlsx"], "keeps the format"),
        (["a.srt", "a.csv"], "one document"),
        (["a.srt", "--json"], "plain text"),
    ],
)
def test_bad_documents_are_refused_and_nothing_is_written(cli, write, arguments, message):
    for suffix in ("docx", "srt", "xlsx", "csv"):
        write(f"a.{suffix}", ["id,text", "1,نص"])
    assert message in cli("diacritize", *arguments, fails=True)
    assert not list(Path().glob("*out*"))
