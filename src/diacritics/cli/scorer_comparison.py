"""The command behind `Evaluation_Scorer_Comparison.py`."""

import unicodedata
from pathlib import Path
from typing import Annotated

import typer

from diacritics.cli import run_alone
from diacritics.cli.grading import Force, PredictionColumn, ReferenceColumn
from diacritics.cli.output import print_records
from diacritics.data.benchmarks import Paragraph
from diacritics.errors import InputError
from diacritics.runs.grading import Inputs, grade
from diacritics.scoring.counts import METRICS, Column
from diacritics.scoring.score import PROTOCOLS, score
from diacritics.text.marks import DAMMA, FATHA, SHADDA

SENTENCE = f"ذَهَبَ الط{SHADDA}{FATHA}الِبُ إِلَى الْمَدْرَسَةِ"
VARIANTS = {
    "identical": SENTENCE,
    "final kasra becomes damma": SENTENCE[:-1] + DAMMA,
    "third word dropped": SENTENCE.replace("إِلَى ", ""),
    "two words appended": SENTENCE + " فِي الصَّبَاحِ",
    "three words appended": SENTENCE + " هَذَا هُوَ النَّصُّ",
}


def compare_scorers(
    predictions: Annotated[Path | None, typer.Option(help="Also grade this run folder or file every way.")] = None,
    references: Annotated[
        str | None, typer.Option(help="A benchmark or a file, unless the predictions hold them.")
    ] = None,
    prediction_column: PredictionColumn = None,
    reference_column: ReferenceColumn = None,
    force: Force = False,
) -> None:
    """Show where the corrected scorer and SadeedDiac-25's own evaluator part ways."""
    inputs = Inputs(references, prediction_column, reference_column, "catt", force)  # the one that keeps empty lines
    paragraphs = list(inputs.read(predictions)) if predictions else None
    _show_variants()
    _show_shadda_order()
    if paragraphs is not None:
        _show_dropped([paragraph for paragraph in paragraphs if paragraph.reference])
        _show_protocols(paragraphs)


def _show_variants() -> None:
    scores = {name: score(VARIANTS.values(), [SENTENCE] * len(VARIANTS), name) for name in ("sadeed", "corrected")}
    rows = []
    for row, variant in enumerate(VARIANTS):
        record: dict[str, object] = {"prediction": variant}
        for name, result in scores.items():
            figures = result.select([row], variant).to_dict()
            for metric in ("DER", "WER"):
                record[f"{name} {metric}"] = "discarded" if figures["dropped"] else round(figures[f"{metric}_ce"], 2)
        rows.append(record)
    print_records(rows, f"Table III. Five predictions for {SENTENCE}")


def _show_shadda_order() -> None:
    orders = [f"ط{SHADDA}{FATHA}", f"ط{FATHA}{SHADDA}"]
    are_equal = len({unicodedata.normalize("NFC", order) for order in orders}) == 1
    rows = [
        {
            "protocol": name,
            "verdict": "DIFFERENT" if score(orders[1:], orders[:1], name).metrics()["DER_ce"] else "SAME",
        }
        for name in ("sadeed", "corrected")
    ]
    print_records(rows, f"Shadda and fatha on ط, in both orders. Equal under NFC: {are_equal}")


def _show_dropped(paragraphs: list[Paragraph]) -> None:
    corrected = grade(paragraphs, "corrected").pooled
    try:
        sadeed = grade(paragraphs, "sadeed").pooled
    except InputError as error:
        return print(f"\nTable IV. {error}")
    is_dropped = sadeed.counts[:, Column.DROPPED] > 0
    parts = [
        ("sadeed", "kept", sadeed.select(~is_dropped, "kept")),
        ("corrected", "kept", corrected.select(~is_dropped, "kept")),
        ("corrected", "discarded", corrected.select(is_dropped, "discarded")),
        ("corrected", "all", corrected),
    ]
    rows = [
        {"protocol": protocol, "paragraphs": name, "n": len(result.counts), **result.metrics()}
        for protocol, name, result in parts
        if len(result.counts)
    ]
    hidden = corrected.counts[is_dropped, Column.LETTER_ERRORS].sum()
    share = hidden / max(corrected.counts[:, Column.LETTER_ERRORS].sum(), 1)
    discarded = f"{is_dropped.sum()} of {len(paragraphs)} paragraphs ({is_dropped.mean():.1%})"
    print_records(
        rows, f"Table IV. The benchmark's evaluator discards {discarded}, which hold {share:.1%} of the errors"
    )


def _show_protocols(paragraphs: list[Paragraph]) -> None:
    rows, columns = [], [*METRICS, "altered", "dropped"]
    for name, protocol in PROTOCOLS.items():
        try:
            figures = grade([row for row in paragraphs if row.reference or protocol.counts_empty_lines], name).to_dict()
        except InputError:
            figures = {"note": "cannot score altered text"}
        rows.append({"protocol": name, **{key: figures.get(key) for key in columns}, "note": figures.get("note", "")})
    print_records(rows, "The same predictions under every protocol")


def main() -> None:
    run_alone(compare_scorers)
