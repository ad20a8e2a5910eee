"""`prepare` and `audit`."""

import json
import random
import unicodedata
from pathlib import Path

import pandas as pd
import pytest

from diacritics import strip
from diacritics.data.audit import Audit
from diacritics.data.benchmarks import Paragraph
from diacritics.data.corpus import Corpus
from diacritics.data.prepare import prepare_corpus
from diacritics.data.sources import find_sources, read_hub_splits
from diacritics.errors import InputError
from diacritics.text.marks import MARKS


def invented_lines(count, length=12, seed=0):
    chance = random.Random(seed)
    return [
        " ".join("".join(letter + "\u064e" for letter in chance.choices("بتجدرسعفقكمن", k=5)) for _ in range(length))
        for _ in range(count)
    ]


def text_of(corpus):
    forms = [corpus.forms[token] for source in corpus.sources for token in source.tokens]
    words = [
        "".join(c + (*MARKS, "?")[n] for c, n in zip(*form, strict=True)) if form.labels else form.text
        for form in forms
    ]
    return " ".join(word or "|" for word in words)


def test_sources_come_out_in_one_convention():
    corpus = prepare_corpus([("a", ["خَرَجَتْ مِنْ البَيْتِ صَباحاً , نَهَاك 25"])], [])
    assert text_of(corpus) == "خَرَجَتْ مِنَ الْبَيْتِ صَبَاحًا ، نَهَاك? 11 |"


def test_every_dropped_line_is_counted_under_its_reason(sentences):
    first = [*sentences[:4], sentences[0].replace("الْ", "ال"), strip(sentences[5]), "English only", ""]
    corpus = prepare_corpus([("a", first), ("b", [sentences[1], sentences[6]])], [strip(sentences[2])])
    counts = [
        [source.counts[key] for key in ("lines", "unmarked", "overlaps", "duplicates")] for source in corpus.sources
    ]
    assert counts == [[7, 2, 1, 1], [2, 0, 0, 1]]
    assert text_of(corpus).count("|") == 4
    assert "الْخُبَرَاءُ" not in text_of(corpus)


def test_a_word_list_is_told_from_running_text(sentences):
    corpus = prepare_corpus([("list", sentences[0].split()), ("text", sentences), ("nothing", [])], [])
    assert [source.is_word_list for source in corpus.sources] == [True, False, False]


def test_prepare_reads_a_folder_and_writes_a_corpus(cli, write, sentences):
    write("books/a.txt", sentences[:6], "utf-16")
    write("books/more/b.csv", ["input;output", *(f"{strip(text)};{text}" for text in sentences[6:])])
    write("books/cover.jpg", "not text")
    printed = cli("prepare", "books", "--no-benchmarks", "--exclude", write("test.txt", sentences[:1]), "-o", "corpus")
    assert "total 12 0 1 0" in " ".join(printed.split())
    corpus = Corpus.load(Path("corpus"))
    assert [source.name for source in corpus.sources] == ["books/a.txt", "books/more/b.csv"]
    assert text_of(corpus) == text_of(prepare_corpus([("a", sentences[1:])], []))
    assert "already exists" in cli("prepare", "books", "--no-benchmarks", "-o", "corpus", fails=True)


def test_prepare_keeps_the_named_benchmarks_out_by_default(cli, write, shared, sentences):
    leaked = (shared / "benchmarks" / "catt.txt").read_text("utf-8").splitlines()[:5]
    assert "total 17 0 5 0" in " ".join(cli("prepare", write("a.txt", sentences + leaked)).split())


def test_prepare_refuses_unmarked_text_and_writes_nothing(cli, write, sentences):
    assert "too few marks" in cli("prepare", write("a.txt", strip(sentences)), "--no-benchmarks", fails=True)
    assert not Path("outputs/corpus").exists()


def test_a_corpus_of_a_later_format_is_refused(write):
    with pytest.raises(InputError, match="upgrade"):
        Corpus.load(write("corpus/corpus.json", '{"format": 99}').parent)


def test_a_hub_data_set_gives_its_train_split_alone(tmp_path, sentences, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    (tmp_path / "set" / "data").mkdir(parents=True)
    for split, rows in (("train", [*sentences[:3], None]), ("test", sentences[3:5])):
        frame = pd.DataFrame({"filename": "book", "input": [text and strip(text) for text in rows], "output": rows})
        frame.to_parquet(f"set/data/{split}-00000-of-00001.parquet")
    assert list(read_hub_splits("set", None)["train"]) == [*sentences[:3], ""]
    assert find_sources(["Misraj/Sadeed_Tashkeela"])[0].path is None


def test_the_audit_finds_every_planted_leak_and_spares_formulas(write):
    formula = invented_lines(1, 9, seed=1)[0]
    test = [*invented_lines(6, seed=2), f"{formula} {invented_lines(1, seed=3)[0]}", *invented_lines(2, 5, seed=4)]
    test[1] = "أَكَلَ الْمَسْؤُولُ " + test[1].replace("بَ", "إِ")
    words = [text.split() for text in test]
    planted = [
        strip(test[0]).replace(" ", "، "),
        unicodedata.normalize("NFD", test[1]).replace("\u0655", "").replace("و\u064f\u0654", "ئ"),
        " ".join(["قَبْلُ", *words[2][2:10], "بَعْدُ"]),
        *(" ".join(words[3][start : start + 4]) for start in (8, 0, 4)),
        f"قَبْلُ {test[7]} بَعْدُ",
        *[" ".join(words[4][:9])] * 30,
    ]
    innocent = [*(f"{formula} {line}" for line in invented_lines(25, seed=5)), " ".join(["قَبْلُ", *words[5][:7]]), ""]
    audit = Audit(find_sources([str(write("train.txt", innocent + planted))]), [Paragraph(text, {}) for text in test])
    assert audit.verdicts == ["exact", "exact", "mostly", "mostly", "mostly", "clean", "stock_only", "mostly", "clean"]
    assert audit.leaking_lines.tolist() == list(range(len(innocent), len(innocent) + len(planted)))
    assert audit.to_dict(None, 1)["examples"][0]["line"] == len(innocent) + 1


def test_the_audit_writes_the_cleaned_set_in_its_own_form(cli, write, sentences):
    write("train/a.txt", sentences[:4])
    write("train/b.csv", ["id,output", *(f"{number},{text}" for number, text in enumerate(sentences[4:7]))])
    test = write("test.txt", [sentences[1], sentences[5], sentences[9]])
    assert json.loads(cli("audit", "train", test, "--write-clean", "clean", "--json"))["leaked_rows"] == [1, 2]
    assert Path("clean/train/a.txt").read_text("utf-8").splitlines() == [sentences[0], *sentences[2:4]]
    assert pd.read_csv("clean/train/b.csv").to_numpy().tolist() == [[0, sentences[4]], [2, sentences[6]]]
    assert cli("audit", "clean", test).startswith("0 of 5 training lines")
    assert "already exists" in cli("audit", "train/a.txt", test, "--write-clean", "train/a.txt", fails=True)


@pytest.mark.parametrize(("train", "leaked"), [("wikinews-2014", [0, 0, 146]), ("fadel-test", [600, 0, 0])])
def test_the_audit_finds_where_sadeed_diac_comes_from(cli, shared, train, leaked):
    groups = json.loads(cli("audit", train, "sadeed-diac-25", "--json"))["groups"]
    assert [group["leaked"] for group in groups.values()] == leaked
