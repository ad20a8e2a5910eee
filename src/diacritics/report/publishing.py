"""Writing a report's files: all of them or none, and never over a file that someone else wrote or changed."""

import hashlib
from contextlib import ExitStack
from pathlib import Path

from diacritics.data.files import read_manifest, replacing
from diacritics.errors import InputError
from diacritics.report.charts import draw_charts
from diacritics.report.pdf import render_pdf
from diacritics.report.results import FORMAT, Results, validating
from diacritics.report.workbook import render_workbook

RESULTS, PDF, WORKBOOK = "results.json", "DiacriticS_Final_Report.pdf", "results.xlsx"
STUDY_WORKBOOK = "../Tested_Models/Tested Models Results.xlsx"
_ADVICE = "move it, choose another --output, or pass --force to replace it"


def read_results(folder: Path, force: bool = False) -> Results | None:
    """The results of the report that is in `folder` now."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: --output takes a folder")
    if not (path := folder / RESULTS).exists():
        return None
    try:
        with validating(f"{path} is damaged"):
            return Results.model_validate(read_manifest(path, "report", FORMAT))
    except InputError as error:
        if force:
            return None
        raise InputError(f"{error}; or {_ADVICE}") from error


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change an SVG's line ends


def _render(results: Results, folder: Path) -> dict[str, bytes]:
    charts = draw_charts(results)
    files = {PDF: render_pdf(results, charts), WORKBOOK: render_workbook(results)}
    if folder.name == "Reports" and (folder / STUDY_WORKBOOK).resolve().parent.is_dir():  # the study's layout
        files[STUDY_WORKBOOK] = files[WORKBOOK]
    return files | {f"figures/{name}.svg": chart.encode() for name, chart in charts.items()}


def publish(results: Results, folder: Path, earlier: Results | None, force: bool = False) -> list[Path]:
    """Returns the files written."""
    folder, written = folder.resolve(), earlier.files if earlier else {}

    def is_ours(name: str) -> bool:
        return (path := (folder / name).resolve()).is_file() and _checksum(path.read_bytes()) == written.get(name)

    files = _render(results, folder)
    for name in [*files, RESULTS]:
        if (path := (folder / name).resolve()).is_dir():
            raise InputError(f"{path} is a folder: move it, or choose another --output")
        if name in files and path.exists() and not (force or is_ours(name)):
            raise InputError(f"{path} is not as `diacritics report` left it: {_ADVICE}")
    results.files = {name: _checksum(content) for name, content in files.items()}
    # The last to enter is the first to be put in place, so results.json follows the files that it lists.
    files = {RESULTS: (results.model_dump_json(indent=1) + "\n").encode()} | files
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(replacing((folder / name).resolve())).write_bytes(content)
    for chart in folder.glob("figures/*.svg"):
        if (name := f"figures/{chart.name}") not in files and is_ours(name):
            chart.unlink()
    return [(folder / name).resolve() for name in files]
