"""The results as a workbook. Every row of figures says whose they are."""

import io
from collections.abc import Iterator
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill

from diacritics.report.results import MEASURED, Rates, Results, System
from diacritics.report.tables import one_line
from diacritics.scoring.counts import METRICS

Rows = Iterator[dict[str, Any]]

_ABOUT = (
    "Rates are percentages, and lower is better. An empty cell is unknown.",
    "DER counts wrong letters and WER wrong words. `ce` includes the last letter of every word, and `noce` does not.",
    "Mean (macro) gives each register equal weight. Pooled counts all paragraphs together. Compare like with like.",
    "Two rows compare only if their test set and protocol are the same.",
    "Rows that are `measured here` come from run folders. The others are quoted, and were not run again.",
)


def _rates(rates: Rates | None, prefix: str = "") -> dict[str, float | None]:
    return {prefix + metric: getattr(rates, metric, None) for metric in METRICS}


def _whose(results: Results, system: System) -> dict[str, Any]:
    origin, test_set = results.label_of(system.source), results.set_name(system.test_set)
    return {"Model": system.name, "Origin": origin, "Test set": test_set, "Protocol": system.protocol}


def _summary(results: Results) -> Rows:
    for system in results.systems:
        row = _whose(results, system)
        parts = {name: system.registers.get(name) for name in ("MSA", "CA")}
        for name, rates in (parts | {"Mean (macro)": system.macro, "Pooled": system.pooled}).items():
            row |= _rates(rates, f"{name} ")
        yield row | {
            "Group": system.group,
            "Parameters": system.parameters,
            "Altered": system.altered,
            "Note": system.note,
        }


def _registers(results: Results) -> Rows:
    for system in results.systems:
        for name, rates in [*system.registers.items(), ("Mean (macro)", system.macro), ("Pooled", system.pooled)]:
            if rates:
                yield _whose(results, system) | {"Part": name} | _rates(rates)


def _scaling(results: Results) -> Rows:
    for curve in results.scaling:
        for point in curve.points:
            place = {"Model": curve.name, "Share of the data": point.fraction, "Average": point.average}
            yield _whose(results, results.system(point.system)) | place | _rates(point)


def _losses(results: Results) -> Rows:
    for loss in results.losses:
        whose = {"Model": loss.name, "Origin": results.label_of(MEASURED), "Loss per": loss.unit}
        for split, points in (("train", loss.train), ("test", loss.test)):
            yield from (whose | {"Split": split, "Step": step, "Loss": value} for step, value in points)


def _speeds(results: Results) -> Rows:
    for speed in results.speeds:
        system = results.system(speed.system)
        yield _whose(results, system) | {
            "Pooled DER_ce": system.pooled and system.pooled.DER_ce,
            "Words a second": speed.words_per_second,
            "Timed": "on an idle machine" if speed.controlled else "by the run's own clock: not comparable",
            **{name.capitalize(): getattr(speed, name) for name in ("use", "text", "hardware", "source")},
        }


def _protocols(results: Results) -> Rows:
    for comparison in results.protocols:
        for score in comparison.scores:
            row = _whose(results, results.system(comparison.system)) | {"Protocol": score.protocol}
            note = "" if score.rates else "cannot score altered text"
            yield row | _rates(score.rates, "Pooled ") | {"Paragraphs dropped": score.dropped, "Note": note}


def _errors(results: Results) -> Rows:
    for errors in results.errors:
        whose = _whose(results, results.system(errors.system))
        for by, shares in (("kind", errors.kinds), ("position", errors.positions)):
            for share in shares:
                figures = {"Wrong letters": share.errors, "Share": share.share, "DER": getattr(share, "DER", None)}
                yield whose | {"By": by, "Error": share.id} | figures


def _findings(results: Results) -> Rows:
    for finding in results.findings:
        for check in finding.checks:
            yield {
                "Claim": finding.title,
                "Verdict": finding.verdict,
                "Check": check.test,
                "Holds": {True: "yes", False: "no", None: "cannot decide"}[check.holds],
                "Origin": results.label_of(check.source),
                "Model": ", ".join(results.system(name).name for name in check.systems),
                "Figures": "; ".join(f"{name}: {value:g}" for name, value in check.figures.items()),
            }


def _about(results: Results) -> Rows:
    cited = [f"Reported by {source.name}: {source.citation} {source.url}" for source in results.sources]
    return ({"About": line} for line in [*_ABOUT, *cited, f"Made by diacritics {results.version}."])


_SHEETS = {
    "Results": _summary,
    "By register": _registers,
    "Scaling": _scaling,
    "Losses": _losses,
    "Speed": _speeds,
    "Protocols": _protocols,
    "Errors": _errors,
    "Findings": _findings,
    "About": _about,
}


def _fill(sheet: Any, rows: list[dict[str, Any]]) -> None:
    for number, (heading, *values) in enumerate(zip(rows[0], *(row.values() for row in rows), strict=True), 1):
        top = sheet.cell(1, number, heading)
        top.font, top.fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", fgColor="0F6B6B")
        top.alignment = Alignment(wrap_text=True, vertical="center")
        for line, value in enumerate(values, 2):
            cell = sheet.cell(line, number, one_line(value) or None if isinstance(value, str) else value)
            if value and isinstance(value, str):
                cell.data_type = "s"  # or a name such as `=1+1` becomes a formula
            elif "DER" in heading or "WER" in heading:
                cell.number_format = "0.00"
        widest = max(len(str(value)) for value in values)
        sheet.column_dimensions[top.column_letter].width = min(max(widest + 2, 14), 120)
    sheet.row_dimensions[1].height = 32
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions


def render_workbook(results: Results) -> bytes:
    book = Workbook()
    book.remove(book.active)
    book.properties.creator = "DiacriticS"
    for title, make_rows in _SHEETS.items():
        if rows := list(make_rows(results)):
            _fill(book.create_sheet(title), rows)
    book.save(stream := io.BytesIO())
    return stream.getvalue()
