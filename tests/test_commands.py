"""The command line, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from diacritics import diacritize, strip

TEXT = "طلع الفجر\r\n\r\nونام الحارس"


def test_arguments_are_answered_a_line_each_and_loose_words_as_one(cli):
    assert cli("diacritize", "طلع الفجر", "نام الحارس") == diacritize("طلع الفجر\nنام الحارس\n")
    assert cli("diacritize", "طلع", "الفجر") == diacritize("طلع الفجر\n")
    assert cli("diacritize", "--replace", "طُلع الفجر " * 100) == diacritize("طلع الفجر " * 100 + "\n")
    assert cli("strip", "طَلَعَ الْفَجْرُ") == "طلع الفجر\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1256"])
def test_files_and_pipes_keep_their_line_ends(cli, write, encoding):
    assert cli("diacritize", write("a.txt", TEXT, encoding)) == diacritize(TEXT)
    assert cli("diacritize", stdin=TEXT.encode(encoding)) == diacritize(TEXT)


def test_a_file_can_be_marked_in_place_and_survives_a_failure(cli, write):
    file = write("a.txt", TEXT)
    Path("b.txt").write_bytes(bytes(range(256)))
    assert "not a text file" in cli("diacritize", file, "b.txt", "-o", file, fails=True)
    assert file.read_bytes().decode() == TEXT
    cli("diacritize", file, "-o", file)
    assert file.read_bytes().decode() == diacritize(TEXT)


def test_a_pipe_is_answered_line_by_line():
    command = [sys.executable, "-m", "diacritics", "diacritize"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line in ("افتح الملف\n", "\n", "أغلق الباب\r\n"):
            process.stdin.write(line.encode())
            assert process.stdout.readline().decode() == diacritize(line)
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["diacritize", "كتاب.txt"], "no file"),
        (["diacritize", "."], "directory"),
        (["diacritize", "نص", "--model", "./nowhere"], "no model folder"),
        (["diacritize", "نص", "--model", "."], "not a trained model"),
        (["score", "nowhere.csv"], "No such file"),
        (["score", "."], "not a run folder"),
        (["benchmark", "sadeed"], "sadeed-diac-25"),
        (["benchmark", "sample", "--protocol", "x"], "choose from"),
    ],
)
def test_mistakes_get_a_message(cli, arguments, message):
    assert message in cli(*arguments, fails=True)


def test_a_benchmark_writes_a_run_folder_that_scores_the_same(cli, sentences):
    result = json.loads(cli("benchmark", "sample", "-o", "run", "--json"))
    rows = pd.read_json("run/predictions.jsonl", lines=True)
    assert list(rows.prediction) == diacritize(strip(sentences))
    summary = pd.read_csv("run/metrics_summary.csv").set_index("split")
    assert summary.WER_ce["sample_pooled"] == result["WER_ce"]
    assert summary.WER_ce["sample_MACRO_MEAN"] == pytest.approx(summary.WER_ce.iloc[:2].mean(), abs=0.011)
    assert json.loads(cli("score", "run", "--json")) | {"cut_off": 0, "folder": "run"} == result
    assert "another protocol" in cli("benchmark", "sample", "-o", "run", "--protocol", "catt", fails=True)


def test_a_run_folder_of_the_first_release_still_opens(cli):
    folder = Path(__file__).parent / "formats" / "run-1"
    stored = json.loads((folder / "run.json").read_text("utf-8"))["scores"]
    assert json.loads(cli("score", folder, "--json"))["mean"] == stored["mean"]


def test_the_embedded_model_meets_its_targets_on_sadeed_diac(cli, shared):
    printed = cli("benchmark", "-o", "run")
    assert "gemma-4-E4B-it + LoRA" in printed
    scores = json.loads(Path("run/run.json").read_text("utf-8"))["scores"]
    assert {name: group["paragraphs"] for name, group in scores["groups"].items()} == {"CA": 600, "MSA": 600}
    assert scores["altered"] == 0
    assert scores["DER_ce"] <= 2.80
    assert scores["WER_ce"] <= 9.2


@pytest.fixture
def systems(write, sentences):
    write("gold.txt", sentences)
    return [
        write("=bad_&|.txt", strip(sentences)),
        write("good.txt", sentences),
        write("twin.txt", sentences),
        "-r",
        "gold.txt",
    ]


def test_compare_ranks_and_tests(cli, systems):
    ranked = json.loads(cli("compare", *systems, "--format", "json"))["systems"]
    assert [system["name"] for system in ranked] == ["good.txt", "twin.txt", "=bad_&|.txt"]
    assert ranked[1]["p_vs_best"] == 1
    assert ranked[2]["p_vs_best"] < 0.01
    low, high = ranked[2]["intervals"]["DER_ce"]
    assert low < ranked[2]["DER_ce"] < high


def test_names_stay_text_in_every_format(cli, systems):
    assert "=bad_&|.txt" in cli("compare", *systems)
    assert r"| =bad\_\&\|.txt |" in cli("compare", *systems, "--format", "markdown")
    cli("compare", *systems, "-o", "board.tex")
    assert r"=bad\_\&\textbar{}.txt &" in Path("board.tex").read_text()
    cli("compare", *systems, "-o", "board.xlsx")
    cell = openpyxl.load_workbook("board.xlsx").active["A4"]
    assert (cell.value, cell.data_type) == ("=bad_&|.txt", "s")


def test_compare_refuses_different_test_sets(cli, write, sentences):
    files = [write(f"{n}.csv", ["gold,pred", f"{sentences[n]},{sentences[n]}"]) for n in (0, 1)]
    assert "different references" in cli("compare", *files, fails=True)
