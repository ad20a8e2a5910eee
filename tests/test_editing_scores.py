"""The scores of punctuation and correction, and the commands that report them."""

import json
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import diacritics
from diacritics.choices import Task
from diacritics.data.benchmarks import CORRECTION_SETS, correction_files, locate, read_references
from diacritics.data.pairs import read_pairs
from diacritics.errors import InputError
from diacritics.runs.editing_benchmark import Editor, run_editor
from diacritics.runs.editing_sets import EditingSet, running_lines
from diacritics.runs.grading import Inputs
from diacritics.scoring import m2
from diacritics.scoring.correction import score_correction
from diacritics.scoring.gold_edits import derive, read_m2, tokenise
from diacritics.scoring.punctuation import read_slots, remove_punctuation, score_punctuation

PAIRS = [('"ذهب احمد" الى المدرسه', '"ذهب أحمد" إلى المدرسة.'), ("قرأ و كتب, ثم نام", "قرأ وكتب، ثم نام.")]
STORY = ["الحارس", "طلع الفجر، ونام الحارس.", "هل عاد أحد؟ قال: لا.", "", "جاء الشتاء. وهطل المطر!"]
TOKENS = st.lists(st.sampled_from(["a", "b", "c", "ab", ","]), max_size=6).map(tuple)


def m2_lines(source, *edits):
    return [f"S {source}", *(f"A {span}|||R|||{text}|||REQUIRED|||-NONE-|||{who}" for span, text, who in edits), ""]


@pytest.mark.parametrize(
    ("edits", "prediction", "tally"),
    [
        ([("1 2", "x", 0)], "a x c d e", (1, 1, 1)),
        ([("1 2", "x", 0)], "a b c d e", (0, 0, 1)),
        ([("1 2", "x", 0)], "", (0, 1, 1)),
        ([("1 2", "y||x", 0)], "a x c d e", (1, 1, 1)),
        ([("1 2", "-NONE-", 0)], "a c d e", (1, 1, 1)),
        ([("1 2", "x b", 0)], "a x b c d e", (1, 1, 1)),  # a gold edit may hold unchanged words,
        ([("0 5", "x b c d y", 0)], "x b c d y", (0, 2, 1)),  # but not three
        ([], "x b c y e", (0, 1, 0)),
        ([("1 1", ",", 0)], "a , , b c d e", (1, 2, 1)),
        ([("1 1", ".", 0), ("1 1", "-", 0)], "a . - b c d e", (2, 2, 2)),
        ([("0 1", "y", 0), ("1 2", "x", 1)], "a x c d e", (1, 1, 1)),
        ([("0 1", "y", 0), ("-1 -1", "-NONE-", 1)], "a b c d e", (0, 0, 0)),
    ],
)
def test_maxmatch(write, edits, prediction, tally):
    assert m2.count(read_m2(write("gold.m2", m2_lines("a b c d e", *edits))), [tokenise(prediction)]) == [tally]


def plain_maxmatch(source, prediction, gold):
    """The paper's way: an edge for every phrase edit, and the cheapest path. Returns right and proposed edits."""

    def steps(i, j):
        for a, b in ((i + 1, j + 1), (i + 1, j), (i, j + 1)):
            for weights in ((1, 1, 1), (1, 1, 2)) if a <= len(source) and b <= len(prediction) else ():
                cuts = (source[:i], prediction[:j]), (source[i:a], prediction[j:b]), (source[a:], prediction[b:])
                costs = [Levenshtein.distance(*pair, weights=weights) for pair in (*cuts, (source, prediction))]
                if sum(costs[:3]) == costs[3]:
                    yield a, b, not costs[1]

    @cache
    def phrases(i, j):
        found = {(i, j, 0, 0)}
        for a, b, keeps in steps(i, j):
            found |= {(x, y, n + 1, kept + keeps) for x, y, n, kept in phrases(a, b) if kept + keeps <= 2}
        return found

    @cache
    def cheapest(i, j):
        paths = []
        for a, b, length, kept in phrases(i, j) - {(i, j, 0, 0)}:
            lost, total, edits = cheapest(a, b)
            is_gold = length > kept and (i, a, (prediction[j:b],)) in gold
            paths.append((lost - is_gold, total + length * (not is_gold), edits + (length > kept)))
        return min(paths, default=(0, 0, 0))

    return -cheapest(0, 0)[0], cheapest(0, 0)[2]


@given(TOKENS, TOKENS, TOKENS)
def test_maxmatch_agrees_with_a_plain_reading_of_the_paper(source, prediction, reference):
    (edits,) = derive(source, reference).annotations
    assert m2.count([m2.Annotated(source, [edits])], [reference]) == [(len(edits),) * 3]
    gold = [edit for edit in edits if edit.start < edit.end]  # the plain way would reward an insertion twice
    (tally,) = m2.count([m2.Annotated(source, [gold])], [prediction])
    assert tally[:2] == plain_maxmatch(source, prediction, gold)


def test_a_published_output_gets_its_official_figures(shared):
    pairs, gold = correction_files("zaebuc-test")
    sources, references = zip(*read_pairs(pairs), strict=True)
    output = pairs.with_name("zaebuc-test.arabart-ged.txt").read_text("utf-8").splitlines()
    for verbatim, figures in ((True, [85.90, 73.39, 83.07]), (False, [86.22, 73.54, 83.35])):
        found = score_correction(sources, output, references, gold, verbatim=verbatim).metrics()
        assert [found["precision"], found["recall"], found["F0.5"]] == figures


def test_the_tokeniser_gives_zaebucs_own_tokens(shared):
    raw, cut = (read_pairs(shared / f"corpus/correction/{name}-train.tsv") for name in ("zaebuc", "zaebuc_tok"))
    assert [list(tokenise(text)) for pair in raw for text in pair] == [text.split() for pair in cut for text in pair]


def test_correction_is_scored_by_words_and_by_edits():
    sources, references = zip(*PAIRS, strict=True)
    found = score_correction(sources, ['"ذهب أَحمد" إلى المدرسه', "قرأ وكتب، ثم قام."], references).to_dict()
    assert [found[name] for name in ("WER_before", "WER_after", "errors_removed")] == [62.5, 25, 60]
    assert [found[name] for name in ("precision", "recall", "F0.5", "clean_changed")] == [80, 66.67, 76.92, 25]
    assert "edits:derived" in found["signature"]


def test_correction_refuses_what_it_cannot_score(write):
    for arguments, message in (
        ((["a"], ["a", "b"], ["a", "b"]), "1 sources for 2"),
        (("a", ["a"], ["a"]), "bare string"),
        (([], [], []), "empty"),
        ((["a " * 5001], ["a"], ["a"]), "cut it into paragraphs"),
        ((["a"], ["a"], ["a"], write("other.m2", m2_lines("b"))), "is not source 1"),
        ((["a"], ["a"], ["a"], write("outside.m2", m2_lines("a", ("1 2", "b", 0)))), "line 2"),
        ((["a"], ["a"], ["a"], write("prose.m2", ["a"])), "line 1"),
    ):
        with pytest.raises(InputError, match=message):
            score_correction(*arguments)


@pytest.mark.parametrize(
    ("text", "marks", "bare"),
    [
        ("قال:«نعم» . ثم,نام؟!", [":", ".", "،", "؟"], "قال «نعم» ثم نام"),
        ("- مهلا… (بل — لا.) Wi-Fi;", [".", "-", ".", "", "؛"], "مهلا (بل لا) Wi-Fi"),
        ("في 10:30 زاد 3.5%، أو 1,000: كفى", ["", "", "", "", "،", "", ":", ""], "في 10:30 زاد 3.5% أو 1,000 كفى"),
        (
            "زر (https://a.org/b?c=1.) أو a@b.org، الآن",
            ["", ".", "", "،", ""],
            "زر (https://a.org/b?c=1) أو a@b.org الآن",
        ),
    ],
)
def test_slots(text, marks, bare):
    assert read_slots(text)[1] == marks
    assert remove_punctuation(text) == bare


@given(st.lists(st.sampled_from([*' .،:-…«»()%"\n1x', "قال", "لَا", " www.a.org/b"])).map("".join))
def test_removing_punctuation_keeps_the_words_and_leaves_no_mark(text):
    words, _ = read_slots(text)
    assert read_slots(remove_punctuation(text)) == (words, [""] * len(words))


def test_punctuation_is_scored_by_mark_and_never_at_the_end():
    found = score_punctuation(["أ. ب. ج د، ه"], ["أ. ب، ج؟ د ه."]).to_dict()
    assert [found[f"full_stop_{name}"] for name in ("precision", "recall", "F1", "count")] == [50, 100, 66.67, 1]
    assert [found[name] for name in ("comma_F1", "any_F1", "macro_F1", "slots")] == [0, 66.67, 22.22, 4]
    with pytest.raises(InputError, match="prediction 1 has other words than its reference: word 2"):
        score_punctuation(["أ ج"], ["أ ب"])


def test_documents_become_running_lines():
    assert list(running_lines(STORY)) == [" ".join(STORY[1:3]), STORY[4]]
    assert [len(line.split()) for line in running_lines(["هل عاد أحد؟", ""] * 150)] == [300, 150]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("bare.tsv", ["\t".join(PAIRS[0]), "\t", "\t".join(PAIRS[1])]),
        ("bare.txt", list(map("\t".join, PAIRS))),
        ("named.tsv", ["Source\tCorrection", *map("\t".join, PAIRS)]),
        ("bare.csv", [";".join('"{}"'.format(text.replace('"', '""')) for text in pair) for pair in PAIRS]),
        ("named.jsonl", [json.dumps({"id": 1, "target": right, "input": wrong}) for wrong, right in PAIRS]),
    ],
)
def test_pairs_are_read_as_people_save_them(write, name, lines):
    assert read_pairs(write(name, lines, "utf-8-sig")) == PAIRS


def test_bad_pairs_and_named_sets_are_explained(write, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="row 2"):
        read_pairs(write("a.tsv", ["أ\tب", "ج"]))
    monkeypatch.setenv("DIACRITICS_DATA", str(tmp_path))
    with pytest.raises(InputError, match="qcri/nahw"):
        locate("nahw")
    write("correction/nahw-test.tsv", ["أ\tب"])
    with pytest.raises(InputError, match="checksum"):
        locate("nahw")


def test_an_audit_sees_both_sides_of_the_named_sets(shared):
    assert [len(list(read_references(locate(name)))) for name in CORRECTION_SETS] == [66, 62, 194]


class Hamzas(Editor):
    def edit(self, texts):
        return [text.replace("الى", "إلى") for text in texts]


def test_a_run_is_kept_scored_again_and_compared(cli, write):
    pairs = write("pairs.tsv", ["ذهب الى البيت\tذهب إلى البيت"] * 12)
    gold = write("gold.m2", m2_lines("ذهب الى البيت", ("1 2", "إلى", 0)) * 12)
    test_set = EditingSet.read(Task.CORRECTION, [str(pairs)], m2=gold)
    folder = run_editor(test_set, Hamzas(Task.CORRECTION)).folder
    with pytest.raises(InputError, match="another confidence"):
        run_editor(test_set, Hamzas(Task.CORRECTION, confidence=0.9), folder)
    with pytest.raises(InputError, match="not of diacritics"):
        Inputs().read(folder)
    assert json.loads(cli("score", folder, "--json")) == json.loads((folder / "editing.json").read_text())["scores"]
    idle = write("idle.txt", test_set.inputs())
    board = json.loads(cli("compare", idle, folder, "-r", pairs, "--m2", gold, "--format", "json"))
    assert [system["F0.5"] for system in board["systems"]] == [100, 0]
    assert board["systems"][1]["p_vs_best"] < 0.01


def test_the_first_format_still_opens_and_is_no_run_of_diacritics(cli):
    formats = Path(__file__).parent / "formats"
    assert "story.txt" in cli("score", formats / "editing-1", "--intervals")
    assert "is for punctuation" in cli("compare", formats / "run-1", formats / "editing-1", fails=True)


def test_the_embedded_models_are_benchmarked(cli, write):
    def predictions(*arguments):
        folder = json.loads(cli("benchmark", *arguments, "--json"))["folder"]
        return [json.loads(line)["prediction"] for line in Path(folder, "predictions.jsonl").read_bytes().splitlines()]

    wanted = diacritics.punctuate([remove_punctuation(line) for line in running_lines(STORY)])
    assert predictions("--task", "punctuation", write("a.txt", STORY), write("b.txt", STORY)) == wanted * 2
    wanted = diacritics.punctuate(diacritics.correct([source for source, _ in PAIRS]))
    assert predictions("--task", "correction", write("a.tsv", map("\t".join, PAIRS)), "--punctuate") == wanted
