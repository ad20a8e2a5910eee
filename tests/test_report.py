"""The report, from real run folders, and the example notebook."""

import base64
import json
import shutil
from pathlib import Path

import nbclient
import nbformat
import openpyxl
import pytest
from conftest import ROOT
from pypdf import PdfReader

from diacritics.cli.reporting import report
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.report import publishing
from diacritics.report.collecting import Collection
from diacritics.report.entries import find_entries
from diacritics.report.findings import IN_WIKINEWS, check_findings
from diacritics.report.published import PUBLISHED, headline_rows
from diacritics.report.results import Rates, Results
from diacritics.runs.benchmark import Run
from diacritics.runs.grading import grade
from diacritics.runs.references import References

AWKWARD = '=1+1 #panic("x") $a_b$ *c* <d> & نَمُوذَج'
MINIATURE = ROOT / "Reports" / "miniature"


def make_run(folder, test_set="sample", protocol="corrected"):
    run = Run(References.read(str(test_set), protocol), ModelChoice(), Path(folder))
    run.predict()
    run.finish()
    return Path(folder)


def collect(*paths, earlier=None, speeds=None, warnings=None):
    collection = Collection(earlier)
    collection.add_all(find_entries(list(map(Path, paths))), print, print if warnings is None else warnings.append)
    if speeds:
        collection.add_speeds(speeds)
    return collection.results()


def measured(results):
    return {system.id: system for system in results.systems if system.origin == "measured"}


def verdicts(findings):
    return {finding.id: finding.verdict for finding in findings}


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def built(tmp_path_factory, cli):
    """A checkout's layout, with a report of an awkwardly named run and of the miniature study."""
    root = tmp_path_factory.mktemp("checkout")
    make_run(root / "run")
    (root / "Tested_Models").mkdir()
    name = json.dumps(AWKWARD, ensure_ascii=False)
    (root / "runs.toml").write_text(f'[mine]\nfolder = "run"\nname = {name}\nnote = "bell\\u0007"', "utf-8-sig")
    (root / "speeds.csv").write_text(
        "Timings\n\nSystem;Words per second;Use;Text;Hardware;Source\nmine;1234;list;news;laptop;a stopwatch\n;;;;;\n"
    )
    cli("report", root / "runs.toml", MINIATURE, "--speeds", root / "speeds.csv", "-o", root / "Reports")
    return root


def test_a_report_has_its_runs_curves_and_speeds(built):
    results = publishing.read_results(built / "Reports")
    mine, stored = results.system("mine"), json.loads((built / "run" / "run.json").read_text())["scores"]
    assert (mine.pooled, mine.macro) == (Rates(**stored), Rates(**stored["mean"]))
    assert len({system.test_set for system in results.systems}) == 3
    assert [(speed.controlled, speed.source) for speed in results.speeds] == [
        (True, "a stopwatch"),
        (False, "run.json"),
    ]
    curves = {curve.name: [(point.fraction, point.average) for point in curve.points] for curve in results.scaling}
    assert curves["SmolLM2-135M-Instruct, LoRA"] == [(share, "pooled") for share in (0, 0.1, 0.3, 0.5)]
    assert curves["Qwen3.5-4B, LoRA"][:2] == [(0, "macro"), (0.1, "pooled")]
    assert len(results.losses) == 6
    assert all((built / "Reports" / name).is_file() for name in results.files)


def test_names_stay_text_in_the_workbook_and_every_row_has_its_origin(built):
    book = openpyxl.load_workbook(built / "Tested_Models" / "Tested Models Results.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    header, *rows = book["Results"].values
    rows = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert rows[AWKWARD]["Origin"] == "measured here"
    full = rows["Qwen3.5-0.8B, full fine-tune"]
    assert full["Origin"] == "reported by the study"
    assert [full[f"{part} DER_ce"] for part in ("MSA", "CA", "Mean (macro)", "Pooled")] == [4.79, 1.33, 3.06, 3.36]
    assert all("Origin" in next(sheet.values) for sheet in book if sheet.title != "About")


def test_the_pdf_keeps_names_as_text_and_embeds_amiri(built):
    pages = PdfReader(built / "Reports" / publishing.PDF).pages
    assert any("Amiri" in font.get_object()["/BaseFont"] for font in pages[0]["/Resources"]["/Font"].values())
    text = " ".join(page.extract_text() for page in pages[:4])
    assert all(part in text for part in ('=1+1 #panic("x") $a_b$ *c* <d>', "measured here", "reported by the study"))


def test_nothing_is_lost_to_a_second_report(built, monkeypatch):
    shutil.copytree(built, "copy")
    output, before = Path("copy/Reports"), snapshot("copy")
    (workbook := output / publishing.WORKBOOK).write_bytes(b"my own notes")
    with pytest.raises(InputError, match=r"results\.xlsx is not as .* --force"):
        report(None, output)
    workbook.write_bytes(before[workbook])

    write_bytes = Path.write_bytes

    def fill_the_disk(path, content):
        if path.suffix == ".xlsx":
            raise OSError("no space left")
        return write_bytes(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="no space"):
        patch.setattr(Path, "write_bytes", fill_the_disk)
        report(None, output, fresh=True)
    assert snapshot("copy") == before

    (output / "figures" / "mine.svg").write_text("<svg/>")
    report(None, output, fresh=True)
    assert not measured(publishing.read_results(output))
    assert {chart.stem for chart in (output / "figures").iterdir()} == {"mine", "registers", "scaling"}


@pytest.mark.parametrize("content", ["{}", '{"format": 1}', '{"format": 99}'])
def test_another_results_file_is_replaced_only_by_force(write, content):
    folder = write("out/results.json", content).parent
    with pytest.raises(InputError, match="--force"):
        report(None, folder)
    assert publishing.read_results(folder, force=True) is None


def test_earlier_measurements_outlive_their_folders(built, write, sentences):
    earlier = publishing.read_results(built / "Reports")
    assert collect(earlier=earlier).model_dump(exclude={"files"}) == earlier.model_dump(exclude={"files"})

    make_run("run")
    first, warnings = collect(write("runs.toml", '[a]\nfolder = "run"\nname = "Mine"')), []
    again = collect("run", make_run("other/a"), earlier=first, warnings=warnings)
    assert {name: system.name for name, system in measured(again).items()} == {"a": "Mine", "a-2": "embedded"}
    assert not warnings
    shutil.rmtree("run")
    changed = collect(make_run("run", write("few.txt", sentences[:3])), earlier=again, warnings=warnings)
    assert changed.system("a").test_set != again.system("a").test_set
    assert "takes its place" in warnings[0]


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("run.json", lambda text: text[:50], "damaged"),
        ("run.json", lambda text: text.replace('"scores"', '"none"'), "unfinished"),
        ("run.json", lambda text: text.replace('"DER_ce"', '"DER"'), "damaged: scores.DER_ce"),
        ("predictions.jsonl", lambda text: text.partition("\n")[2], "does not give the scores"),
        ("predictions.jsonl", lambda text: text[:-20], "predictions.jsonl"),
        ("training_log.csv", lambda _: "step,loss\n1,low", "damaged: train"),
    ],
)
def test_a_damaged_folder_stops_the_report_if_named_and_is_skipped_if_found(built, file, damage, message):
    for name in ("good", "bad"):
        shutil.copytree(built / "run", f"outputs/{name}")
    path, warnings = Path("outputs/bad", file), []
    path.write_text(damage(path.read_text("utf-8") if path.exists() else ""), "utf-8")
    with pytest.raises(InputError, match=message):
        report([Path("outputs/good"), Path("outputs/bad")])
    assert not Path("Reports").exists()
    assert list(measured(collect("outputs", warnings=warnings))) == ["good"]
    assert message in warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("predictions.csv", "a,b", "no folder"),
        ("runs.toml", "[a", "cannot read"),
        ("runs.toml", '[a]\nfolder = "gone"', "no run folder"),
        ("runs.toml", '[a]\nfolder = "."\nnmae = "x"', "nmae"),
    ],
)
def test_bad_arguments_are_named(write, name, content, message):
    with pytest.raises(InputError, match=message):
        collect(write(name, content))


@pytest.mark.parametrize(("row", "message"), [("other,5", "no measured system"), ("run,0", "words_per_second")])
def test_bad_speeds_are_named(built, write, row, message):
    speeds = write("speeds.csv", ["system,words_per_second,use,text,hardware,source", f"{row},a,b,c,d"])
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        collect(built / "run", speeds=speeds)


def test_error_kinds_add_up_to_the_errors_even_with_empty_lines(write, sentences):
    spoilt = [text.replace("\u064f", "\u064e").replace("\u0651", "") for text in sentences]
    results = collect(make_run("run", write("set.txt", [*spoilt[:3], "", *spoilt[3:]]), "catt"))
    (errors,) = results.errors
    kinds = {kind.id: kind.errors for kind in errors.kinds}
    assert sum(kinds.values()) == sum(position.errors for position in errors.positions)
    assert min(kinds["wrong vowel"], kinds["shadda"]) > 0 == kinds["altered word"]
    assert results.system("run").protocol == "catt"


def test_verdicts_follow_the_evidence():
    results = collect()
    assert verdicts(results.findings)["classical-harder"] == "contradicted"  # by the study's own figures
    assert verdicts(results.findings)["no-contamination"] == "untested"
    for system in results.systems:
        if system.registers:
            system.registers = {"CA": Rates(DER_ce=2), "MSA": Rates(DER_ce=1)}
    assert verdicts(check_findings(results))["classical-harder"] == "supported"


def test_published_means_are_the_means_of_their_halves():
    systems = [system for system in collect().systems if system.registers and system.macro]
    assert len(systems) == 5
    for system in systems:
        for metric, mean in system.macro:
            assert sum(getattr(half, metric) for half in system.registers.values()) / 2 == pytest.approx(
                mean, abs=0.011
            )
    assert ["Qwen3.5-0.8B as a tagger", "pooled", 2.8, None, None, None] in headline_rows()


def test_the_committed_report_is_current():
    committed = Results.model_validate_json((ROOT / "Reports" / "results.json").read_bytes())
    unchecked = {"files", "version"}
    assert collect(earlier=committed).model_dump(exclude=unchecked) == committed.model_dump(exclude=unchecked)


def test_the_recorded_facts_of_the_benchmark(shared, cli):
    assert (
        grade(References.read("sadeed-diac-25").paragraphs, "corrected").pooled.checksum
        == (PUBLISHED["test_set"]["checksum"])
    )
    assert json.loads(cli("audit", "wikinews-2014", "sadeed-diac-25", "--json"))["test"]["leaked"] == IN_WIKINEWS


def test_the_notebook_runs_without_the_benchmarks(monkeypatch, tmp_path):
    monkeypatch.setenv("DIACRITICS_DATA", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples" / "score_and_plot.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    nbclient.execute(notebook)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [base64.b64decode(data["image/png"])[1:4] for data in shown if "image/png" in data] == [b"PNG"] * 2
    assert any("protocol:corrected" in data.get("text/plain", "") for data in shown)
