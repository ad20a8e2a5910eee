"""The commands that grade: `score`, `compare` and `analyze`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from diacritics.choices import Task
from diacritics.cli.output import print_json, print_records, print_table, warn
from diacritics.data.files import create_text
from diacritics.errors import InputError

if TYPE_CHECKING:
    from diacritics.runs.grading import Grades
    from diacritics.scoring.editing import EditingScore
    from diacritics.scoring.score import Score

TEST_SETS = "sadeed-diac-25, fadel-test, fadel-val, catt, wikinews-2014, sample, or a file"
_PROTOCOLS = "corrected, sadeed, sadeed-strict, catt, fadel, fadel-marked-only, spoken or spoken-marked-only."

Predictions = Annotated[Path, typer.Argument(help="A run folder, a table, or a text file with a prediction a line.")]
References = Annotated[str | None, typer.Argument(help=f"Unless the predictions hold them: {TEST_SETS}.")]
Protocol = Annotated[str, typer.Option(help=_PROTOCOLS)]
PredictionColumn = Annotated[str | None, typer.Option("--pred-col", help="The predictions' column, by name or number.")]
ReferenceColumn = Annotated[str | None, typer.Option("--ref-col", help="The references' column, by name or number.")]
By = Annotated[str | None, typer.Option(help="Group by this column. By default, by register where there is one.")]
Force = Annotated[bool, typer.Option("--force", help="Score even rows that look shifted or columns that look swapped.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Samples = Annotated[int, typer.Option(min=1, help="Resamples for intervals and tests.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of the resampling.")]

EDITING_PANEL = "Punctuation and correction"
TaskOption = Annotated[
    Task | None,
    typer.Option(
        "--task",
        help="By default diacritics, or the task of a run folder or of zaebuc-dev, zaebuc-test or nahw.",
        rich_help_panel=EDITING_PANEL,
    ),
]
M2 = Annotated[
    Path | None, typer.Option("--m2", help="The gold edits of your own corrections.", rich_help_panel=EDITING_PANEL)
]
Verbatim = Annotated[
    bool,
    typer.Option("--verbatim", help="As the official M2 scorer: only cut at spaces.", rich_help_panel=EDITING_PANEL),
]


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"
    latex = "latex"
    xlsx = "xlsx"


_FORMATS = {".json": Format.json, ".md": Format.markdown, ".tex": Format.latex, ".xlsx": Format.xlsx}


def score(
    predictions: Predictions,
    references: References = None,
    protocol: Protocol = "corrected",
    prediction_column: PredictionColumn = None,
    reference_column: ReferenceColumn = None,
    by: By = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% bootstrap intervals.")] = False,
    samples: Samples = 1000,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
    task: TaskOption = None,
    m2: M2 = None,
    verbatim: Verbatim = False,
) -> None:
    """Grade predictions against references."""
    from diacritics.cli import editing_grades
    from diacritics.runs.editing import grade_file
    from diacritics.runs.grading import Inputs, grade

    task = editing_grades.choose_task(task, [predictions], [references], protocol, m2=m2, verbatim=verbatim)
    inputs = Inputs(references, prediction_column, reference_column, protocol, force)
    if task != Task.DIACRITICS:
        edited = grade_file(task, predictions, inputs, m2, verbatim, by)
        return editing_grades.show(edited, edited.pooled.intervals(samples, seed) if intervals else {}, as_json)
    grades = grade(inputs.read(predictions), protocol, by)
    _warn_of_doubts(grades, predictions)
    bounds = grades.pooled.intervals(samples, seed) if intervals else {}
    if as_json:
        return print_json(grades.to_dict() | ({"intervals": bounds} if bounds else {}))
    rows = grades.to_rows()
    for side, name in enumerate(["95% low", "95% high"] if bounds else []):
        rows.append(dict.fromkeys(rows[0]) | {"part": name} | {metric: pair[side] for metric, pair in bounds.items()})
    print_records(rows)
    print(grades.pooled.signature)


def compare(
    systems: Annotated[list[Path], typer.Argument(help="Run folders, tables or text files of predictions.")],
    references: Annotated[
        str | None, typer.Option("--references", "-r", help=f"Unless the systems hold them: {TEST_SETS}.")
    ] = None,
    protocol: Protocol = "corrected",
    metric: Annotated[
        str | None, typer.Option(help="Rank by this metric. By default, DER_ce, macro_F1 or F0.5, as the task is.")
    ] = None,
    style: Annotated[Format | None, typer.Option("--format", help="By default, what the output's suffix says.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .json, .md, .tex or .xlsx file.")] = None,
    prediction_column: PredictionColumn = None,
    reference_column: ReferenceColumn = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    force: Force = False,
    task: TaskOption = None,
    m2: M2 = None,
    verbatim: Verbatim = False,
) -> None:
    """Rank systems on one test set, with intervals and paired significance tests."""
    from diacritics.cli import editing_grades
    from diacritics.data.writing import write_table
    from diacritics.finetuning.contract import breaches
    from diacritics.report.tables import as_latex, as_markdown
    from diacritics.runs.editing import grade_file
    from diacritics.runs.folder import read_run
    from diacritics.runs.grading import Inputs, grade
    from diacritics.runs.leaderboard import RANKED_BY, SHOWN, leaderboard, short_names, to_rows

    style = style or (_FORMATS.get(output.suffix.lower(), Format.table) if output else Format.table)
    if (output and style == Format.table) or (style == Format.xlsx) != bool(
        output and output.suffix.lower() == ".xlsx"
    ):
        raise InputError(f"give --output a file of the format that you want: {', '.join(_FORMATS)}")
    _refuse_to_overwrite(output, *systems, references, m2)
    task = editing_grades.choose_task(task, systems, [references], protocol, m2=m2, verbatim=verbatim)
    inputs = Inputs(references, prediction_column, reference_column, protocol, force)
    scores: dict[str, Score | EditingScore] = {}
    named = dict(zip(short_names(systems), systems, strict=True))
    for name, path in named.items():
        if task == Task.DIACRITICS:
            _warn_of_doubts(grades := grade(inputs.read(path), protocol), path)
            scores[name] = grades.pooled
        else:
            scores[name] = edited = grade_file(task, path, inputs, m2, verbatim).pooled
            editing_grades.warn_of_doubts(edited, has_intervals=len(scores) == 1)
    runs = {name: read_run(path) for name, path in named.items() if path.is_dir() and task == Task.DIACRITICS}
    trained = {name: run["training"] for name, run in runs.items() if "training" in run}
    board = leaderboard(scores, metric or RANKED_BY[task], samples, seed)
    board["contract_breaches"] = breaches(trained)
    (columns, rows), signature = to_rows(board, SHOWN[task]), board["signature"]
    if style == Format.table:
        print_table(columns, rows)
        print(f"95% bootstrap intervals; p by paired approximate randomisation; {samples} samples\n{signature}")
        if found := board["contract_breaches"]:
            print("\nBreaches of the fairness contract:", *found, sep="\n- ")
        elif len(trained) > 1:
            print("\nThe fine-tuned runs keep the same fairness contract.")
        return None
    for breach in board["contract_breaches"]:
        warn(f"breach of the fairness contract: {breach}")
    if style == Format.xlsx and output:
        return write_table(output, [*columns, "signature"], [[*row, signature] for row in rows])
    render = as_markdown if style == Format.markdown else as_latex
    _emit(
        json.dumps(board, ensure_ascii=False, indent=2) if style == Format.json else render(columns, rows, signature),
        output,
    )


def analyze(
    predictions: Predictions,
    references: References = None,
    html: Annotated[
        Path | None, typer.Option(help="Also write a self-contained page, with the worst paragraphs.")
    ] = None,
    by: By = None,
    seen: Annotated[
        list[str] | None,
        typer.Option(help="What the system trained on: text, a prepared corpus, a model or `embedded`."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many confusions, words and paragraphs to list.")] = 15,
    protocol: Annotated[str, typer.Option(help="corrected, spoken or spoken-marked-only.")] = "corrected",
    prediction_column: PredictionColumn = None,
    reference_column: ReferenceColumn = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show where a system's errors are."""
    from diacritics.report.analysis_page import SECTIONS, render_page
    from diacritics.runs.familiarity import seen_in
    from diacritics.runs.grading import Inputs, grade
    from diacritics.scoring.analysis import Analysis

    _refuse_to_overwrite(html, predictions, references)
    inputs = Inputs(references, prediction_column, reference_column, protocol, force)
    paragraphs = list(inputs.read(predictions))
    grades = grade(paragraphs, protocol, by)
    pairs = ((paragraph.prediction, paragraph.reference) for paragraph in paragraphs)
    analysis: dict[str, Any] = {"signature": grades.pooled.signature, "scores": grades.to_rows()}
    analysis |= Analysis(pairs, protocol, seen_in(seen) if seen else None, top).to_dict()
    if html:
        _emit(render_page(predictions.resolve().name, analysis), html)
    if as_json:
        return print_json(analysis)
    print(grades.pooled.signature)
    for key, heading in SECTIONS.items():
        if analysis[key]:
            print_records(analysis[key], heading)


def _emit(text: str, output: Path | None) -> None:
    if not output:
        return print(text)
    with create_text(output) as stream:
        print(text, file=stream)


def _refuse_to_overwrite(output: Path | None, *inputs: Path | str | None) -> None:
    if output and output.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise InputError(f"{output} is one of the inputs: write to another file")


def _warn_of_doubts(grades: "Grades", name: Path) -> None:
    figures = grades.pooled.to_dict()
    if figures["altered"] - figures["empty"] > figures["paragraphs"] / 2 and figures["WER_noce"] > 80:
        warn(f"{name}: most predictions have other words than their references: are these the right rows and columns?")
    if figures["dropped"]:
        warn(f"{name}: this protocol leaves out {figures['dropped']} altered paragraphs, which flatters the score")
