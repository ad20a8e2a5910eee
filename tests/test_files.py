"""Predictions and references as people save them."""

import csv
import functools
import gzip
import hashlib
import http.server
import io
import threading
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diacritics import strip
from diacritics.data import benchmarks
from diacritics.data.files import create_text, read_lines
from diacritics.data.tables import Table
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.runs.grading import Inputs

PAIRS = [('ذَهَبَ, "الْوَلَدُ";\nسَرِيعًا', "ذَهَبَ الْوَلَدَ سَرِيعًا"), ("نَامَ الطِّفْلُ", ""), ("=كَتَبَ", "=كُتِبَ")]
HEADER = ("reference", "prediction")


def read(path, *arguments, **options):
    return [(row.reference, row.prediction) for row in Inputs(*arguments, **options).read(Path(path))]


def separated(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1256"])
@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.CSV", ";"), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_encodings_and_separators(write, encoding, name, delimiter):
    assert read(write(name, separated([HEADER, *PAIRS], delimiter), encoding)) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [["Predictions"], [], HEADER, *PAIRS],
        [["Run 3", "May"], HEADER, PAIRS[0], [], ["", ""], *PAIRS[1:], []],
        [[" Ground Truth ", "Model_PRED"], *PAIRS],
        [["", "input", "output", "prediction"], *([n, "x", *pair] for n, pair in enumerate(PAIRS))],
        [["output", "gold"], *(pair[::-1] for pair in PAIRS)],
        PAIRS,
    ],
)
def test_titles_empty_rows_and_other_names(write, rows):
    assert read(write("a.csv", separated(rows))) == PAIRS


def test_columns_can_be_named_or_numbered(write):
    file = write("a.csv", separated([["الأصل", "الناتج"], *PAIRS], ";"))
    assert read(file, None, "الناتج", "الأصل") == read(file, None, "2", "1") == PAIRS


def test_a_tsv_whose_quotation_marks_are_just_text(write):
    rows = [('"قَالَ" نَعَمْ', '"قَالَ'), ("لَا", "لَا")]
    assert read(write("a.tsv", ["\t".join(row) for row in [HEADER, *rows]])) == rows


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.xlsx", "a.csv.gz"])
def test_what_pandas_writes(name):
    frame = pd.DataFrame(
        [(wanted.replace("=", ""), given.replace("=", "") or None) for wanted, given in PAIRS], columns=HEADER
    )
    {
        "a.jsonl": functools.partial(frame.to_json, orient="records", lines=True),
        "a.json": functools.partial(frame.to_json, orient="records", indent=1),
        "a.parquet": frame.to_parquet,
        "a.xlsx": functools.partial(frame.to_excel, startrow=2),
        "a.csv.gz": frame.to_csv,
    }[name](name)
    assert read(name) == [(wanted.replace("=", ""), given.replace("=", "")) for wanted, given in PAIRS]


@given(
    st.lists(
        st.lists(st.text('كَب,;\t"\n =', min_size=1).filter(str.strip), min_size=2, max_size=2), min_size=1, max_size=4
    ),
    st.sampled_from([".csv", ".tsv", ".jsonl", ".xlsx", ".parquet"]),
)
def test_a_table_that_we_write_reads_back(rows, suffix):
    write_table(Path("a" + suffix), HEADER, rows, verbatim=True)
    read_back = [[cell.strip() for cell in row] for _, row in Table(Path("a" + suffix)).rows()]
    assert read_back == [[cell.strip() for cell in row] for row in rows]


def test_formulas_stay_text_in_spreadsheets():
    for name in ("a.xlsx", "a.csv"):
        write_table(Path(name), ["system", "DER"], [["=1+1", 2.5]])
    cell = openpyxl.load_workbook("a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert list(read_lines(Path("a.csv")))[1] == "'=1+1,2.5"


def test_in_text_files_an_empty_prediction_keeps_its_row(write, sentences):
    first, second, third = sentences[:3]
    references = write("gold.txt", f"\n{first}\r\n{second}\r\n\r\n{third}")
    predictions = write("pred.txt", [first, "", "", third, "", ""])
    assert read(predictions, str(references)) == [(first, first), (second, ""), (third, third)]


@pytest.mark.parametrize("header", [[], ["idx,prediction"]])
def test_the_studys_checkpoints_are_placed_by_index_within_their_register(write, sentences, header):
    rows = zip(["Fadel_test.txt", "other", "other"], sentences, strict=False)
    references = str(write("set.csv", separated([["filename", "output"], *rows])))
    file = write("preds_model_MSA.csv", [*header, f"1,{sentences[2]}", "0,"])
    assert read(file, references) == [(sentences[1], ""), (sentences[2], sentences[2])]
    with pytest.raises(InputError, match="1 of the 2 needed"):
        read(write("preds_model_MSA.csv", [*header, "0,نص"]), references)


def test_shifted_rows_are_refused_unless_forced(write, sentences):
    references, predictions = str(write("gold.txt", sentences)), write("pred.txt", [*sentences[:3], *sentences[4:], ""])
    with pytest.raises(InputError, match="shifted: prediction 4 has the text of reference 5"):
        read(predictions, references)
    assert len(read(predictions, references, force=True)) == len(sentences)


def test_swapped_columns_are_refused(write, sentences):
    with pytest.raises(InputError, match="swapped"):
        read(write("a.csv", separated([HEADER, *zip(strip(sentences), sentences, strict=True)])))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "a,b\nكَتَبَ,كَتَبَ\n", "--ref-col"),
        ("a.csv", "gold,pred_a,pred_b\nكَتَبَ,كَتَبَ,كَتَبَ\n", "--pred-col"),
        ("a.csv", "gold,pred\nكَتَبَ,كَتَبَ, ثُمَّ\n", "row 2 has more cells"),
        ("a.csv", 'gold,pred\nكَتَبَ,"كَتَبَ\nلَا,لَا\n', "quotation mark"),
        ("a.csv", "gold,pred\n,كَتَبَ\n", "no reference"),
        ("a.txt", "كَتَبَ\n", "no references"),
        ("a.jsonl", '{"gold": "كَتَبَ"}\n{oops\n', "line 2: not valid JSON"),
        ("a.xlsx", "text", "cannot read"),
        ("a.parquet", "text", "cannot read"),
        ("a.csv.gz", "text", "cannot read"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


@pytest.mark.parametrize(("count", "message"), [(2, "2 predictions for 3"), (5, "5 predictions for 3")])
def test_files_of_different_lengths_are_refused(write, sentences, count, message):
    with pytest.raises(InputError, match=message):
        read(write("pred.txt", sentences[:count]), str(write("gold.txt", sentences[:3])))


def test_damaged_utf_8_is_refused_rather_than_read_as_windows_1256(sentences):
    Path("a.txt").write_bytes(sentences[0].encode() + b"\xff" + sentences[1].encode())
    with pytest.raises(InputError, match="not valid utf-8"):
        list(read_lines(Path("a.txt")))


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    file = write("a.txt", "old")
    with pytest.raises(RuntimeError), create_text(file) as stream:
        stream.write("new")
        raise RuntimeError
    assert (file.read_text(), list(tmp_path.iterdir())) == ("old", [file])
    with create_text(Path("a.txt.gz")) as stream:
        stream.write("new")
    assert gzip.decompress(Path("a.txt.gz").read_bytes()) == b"new"


def test_a_benchmark_is_downloaded_checked_and_cached(write, tmp_path, monkeypatch):
    served = write("site/set.txt", "كَتَبَ\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    known = benchmarks.Benchmark("mine.txt", "set.txt", hashlib.sha256(served.read_bytes()).hexdigest())
    monkeypatch.delenv("DIACRITICS_DATA")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(benchmarks.BENCHMARKS, "mine", known)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(benchmarks, "HOST", f"http://127.0.0.1:{server.server_port}")
        cached = benchmarks.locate("mine")
        served.write_text("changed")
        assert benchmarks.locate("mine").read_text("utf-8") == "كَتَبَ\n"
        cached.unlink()
        with pytest.raises(InputError, match="checksum"):
            benchmarks.locate("mine")
        served.unlink()
        with pytest.raises(InputError, match="DIACRITICS_DATA"):
            benchmarks.locate("mine")
        server.shutdown()
    assert not cached.exists()


def test_the_named_benchmarks_have_their_checksums(shared):
    for name, known in benchmarks.BENCHMARKS.items():
        assert hashlib.sha256(benchmarks.locate(name).read_bytes()).hexdigest() == known.sha256
