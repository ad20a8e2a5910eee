"""The report's charts, as SVG. Each says whose figures it shows, and how they were averaged."""

import io
import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from diacritics.report.error_kinds import KINDS
from diacritics.report.results import STUDY_PROTOCOL, STUDY_SET, Results, System
from diacritics.report.tables import one_line

MOST_ROWS, MOST_PANELS = 20, 9  # what fits a page; the workbook has the rest

_COLOURS = ("#0f6b6b", "#c8722a", "#5b5ea6", "#a23b52", "#6b8e23", "#3a8fc7", "#777777")
_MARKERS = "osD^vP"
_STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(_COLOURS)})",
    "grid.color": "#e4e4e4",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "diacritics",  # the same results give the same file
    "text.parse_math": False,  # a name with $ in it is text
}


def draw_charts(results: Results) -> dict[str, str]:
    """By name. A chart with nothing to show is absent."""
    charts = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's own fonts draw an SVG's text
        for draw in (_registers, _scaling, _losses, _speed, _protocols, _positions, _error_kinds):
            if figure := draw(results):
                figure.savefig(stream := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
                charts[draw.__name__.strip("_").replace("_", "-")] = stream.getvalue()
    return charts


def _short(name: str, length: int = 40) -> str:
    """On one line. A legend would skip a name that starts with an underscore."""
    text = one_line(name).lstrip("_")
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def _figure(height: float) -> Figure:
    return Figure(figsize=(6.7, height), layout="constrained")


def _scale(axes: Any, side: str, values: Sequence[float]) -> str:
    """Logarithmic if the values span a factor of ten. Returns what the axis's label should add."""
    if min(values) <= 0 or max(values) < 10 * min(values):
        axes.set(**{f"{side}lim": (0, max(values) * 1.1 or 1)})
        return ""
    axes.set(**{f"{side}scale": "log", f"{side}lim": (min(values) / 1.3, max(values) * 1.3)})
    axis = getattr(axes, f"{side}axis")
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(values) < 100 * min(values) else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())
    return " (log scale)"


def _dots(rows: list[tuple[str, Sequence[float]]], series: Sequence[str], title: str) -> Figure | None:
    """A row for each system, with a dot for each series."""
    if not (rows := rows[:MOST_ROWS]):
        return None
    axes = (figure := _figure(0.85 + 0.2 * len(rows))).subplots()
    names, values = zip(*rows, strict=True)
    axes.hlines(range(len(rows)), list(map(min, values)), list(map(max, values)), color="#bbbbbb")
    for name, marker, column, size in zip(series, _MARKERS, zip(*values, strict=True), (6.5, 4.2, 3.8), strict=False):
        axes.plot(column, range(len(rows)), marker, markersize=size, label=name)
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlabel=title + _scale(axes, "x", [value for row in values for value in row]), ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="x")
    figure.legend(loc="outside upper right", ncols=len(series))
    return figure


def _row_name(results: Results, name: str) -> str:
    """With its test set, unless that is the study's."""
    system = results.system(name)
    if system.test_set == STUDY_SET:
        return _short(system.name)
    return f"{_short(system.name, 26)}, on {_short(results.set_name(system.test_set), 32)}"


def _registers(results: Results) -> Figure | None:
    rows: list[tuple[str, Sequence[float]]] = [
        (f"{_short(system.name)} ({system.origin})", [system.registers[name].DER_ce for name in ("CA", "MSA")])
        for system in results.systems
        if (system.test_set, system.protocol) == (STUDY_SET, STUDY_PROTOCOL) and {"CA", "MSA"} <= {*system.registers}
    ]
    rows.sort(key=lambda row: sum(row[1]))
    return _dots(rows, ["Classical (CA)", "Modern (MSA)"], "DER on SadeedDiac-25, %")


def _scaling(results: Results) -> Figure | None:
    kinds = [(curve.source, curve.test_set, curve.protocol) for curve in results.scaling]
    shown = list(dict.fromkeys(kinds))[-3:]  # the study's curves come last, and always stay
    figure = _figure(2.15 * len(shown))
    for panel, kind in zip(figure.subfigures(len(shown), squeeze=False).flat, shown, strict=True):
        curves = [curve for curve, own in zip(results.scaling, kinds, strict=True) if own == kind]
        title = f"{results.label_of(kind[0])}, on {_short(results.set_name(kind[1]), 50)}, {kind[2]} protocol"
        panel.suptitle(title[0].upper() + title[1:], x=0.01, ha="left", weight="bold", size=7.5)
        for axes, metric in zip(panel.subplots(1, 2), ("DER", "WER"), strict=True):
            values = []
            for curve, marker in zip(curves, cycle(_MARKERS)):
                points = [(p.fraction * 100, getattr(p, f"{metric}_ce"), p.average) for p in curve.points]
                shares, rates, averages = zip(*points, strict=True)
                (line,) = axes.plot(shares, rates, marker=marker, label=_short(curve.name))
                for share, rate, _ in (point for point in points if point[2] == "macro"):
                    axes.plot(share, rate, marker, color=line.get_color(), markerfacecolor="white")
                values += rates
            average = "pooled; hollow: macro" if "macro" in averages else "pooled"
            axes.set(xlabel="share of the training data, %", ylabel=f"{metric}, %{_scale(axes, 'y', values)}")
            axes.set(title=f"{metric} ({average})", xticks=shares)
            axes.grid(axis="y")
        axes.legend()
    return figure


def _losses(results: Results) -> Figure | None:
    if not (losses := results.losses[-MOST_PANELS:]):
        return None
    columns = 2 if len(losses) <= 4 else 3
    rows = -(-len(losses) // columns)
    figure, legend = _figure(0.25 + 1.4 * rows), {}
    for place, loss in enumerate(losses, 1):
        axes = figure.add_subplot(rows, columns, place)
        for name, points in (("training text", loss.train), ("held-out text", loss.test)):
            if points:
                marker = "o" if len(points) < 12 else ""
                (legend[name],) = axes.plot(*zip(*points, strict=True), marker=marker, markersize=3, linewidth=1.1)
        axes.set(xlabel="step", ylabel=f"per {loss.unit}", ylim=(0, None))
        axes.set_title(_short(loss.name, 34), loc="right", size=7)  # a long one grows over its own axis
        axes.set_ylim(top=axes.get_ylim()[1] * 1.08)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(legend.values(), legend.keys(), loc="outside upper right", ncols=2)
    return figure


def _timed_systems(results: Results) -> list[System]:
    """Those with a speed, on the test set and protocol that most of them share."""
    timed = [results.system(name) for name in dict.fromkeys(speed.system for speed in results.speeds)]
    kinds = [(system.test_set, system.protocol) for system in timed]
    return [s for s, kind in zip(timed, kinds, strict=True) if kind == max(kinds, key=kinds.count)][:MOST_ROWS]


def _speed(results: Results) -> Figure | None:
    if not (systems := _timed_systems(results)):
        return None
    ders = {system.id: system.pooled.DER_ce for system in systems if system.pooled}
    speeds = [speed for speed in results.speeds if speed.system in ders]
    titles = {True: "Timed on an idle machine", False: "Each run's own clock: not comparable"}
    kinds = [kind for kind in titles if any(speed.controlled == kind for speed in speeds)]
    figure = _figure(2.5 + 0.06 * len(systems))
    legend: dict[str, Any] = {}
    for axes, kind in zip(figure.subplots(1, len(kinds), squeeze=False).flat, kinds, strict=True):
        own = [speed for speed in speeds if speed.controlled == kind]
        for system, marker, colour in zip(systems, cycle(_MARKERS), cycle(_COLOURS)):
            if rates := [speed.words_per_second for speed in own if speed.system == system.id]:
                style = {"marker": marker, "color": colour, "markerfacecolor": colour if kind else "white"}
                (line,) = axes.plot(rates, [ders[system.id]] * len(rates), markersize=6, linestyle=":", **style)
                legend.setdefault(system.id, line)
        axes.set(title=titles[kind], xlabel=f"words a second{_scale(axes, 'x', [s.words_per_second for s in own])}")
        axes.set(ylabel=f"pooled DER, %{_scale(axes, 'y', [ders[speed.system] for speed in own])}")
        axes.grid()
    place = f"Measured here; DER on {_short(results.set_name(systems[0].test_set))}, {systems[0].protocol} protocol"
    names = [_short(results.system(name).name, 32) for name in legend]
    figure.legend(legend.values(), names, loc="outside lower center", ncols=3, title=place)
    return figure


def _protocols(results: Results) -> Figure | None:
    names, rows = ["corrected", "sadeed", "catt"], []
    for comparison in results.protocols:
        ders = {score.protocol: score.rates.DER_ce for score in comparison.scores if score.rates}
        if {*names} <= {*ders}:
            rows.append((_row_name(results, comparison.system), [ders[name] for name in names]))
    return _dots(list(rows), names, "pooled DER measured here, %")


def _positions(results: Results) -> Figure | None:
    rows = [(_row_name(results, row.system), [place.DER for place in row.positions[:3]]) for row in results.errors]
    return _dots(list(rows), ["inside a word", "a word's end", "a sentence's end"], "pooled DER measured here, %")


def _error_kinds(results: Results) -> Figure | None:
    if not (rows := results.errors[:MOST_ROWS]):
        return None
    axes = (figure := _figure(1 + 0.23 * len(rows))).subplots()
    for place, kind in enumerate(KINDS):
        shares = [row.kinds[place].share for row in rows]
        starts = [sum(earlier.share for earlier in row.kinds[:place]) for row in rows]
        bars = axes.barh(range(len(rows)), shares, left=starts, label=kind, edgecolor="white", linewidth=0.5)
        axes.bar_label(bars, [f"{s:.0f}" if s >= 4 else "" for s in shares], label_type="center", color="white", size=7)
    axes.set_yticks(range(len(rows)), [_row_name(results, row.system) for row in rows])
    axes.set(xlabel="share of the wrong letters, measured here, %", xlim=(0, 100), ylim=(len(rows) - 0.4, -0.6))
    figure.legend(loc="outside upper right", ncols=4)
    return figure
