"""Gathering new folders, earlier measurements and published figures into one set of results."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from diacritics import __version__
from diacritics.errors import InputError
from diacritics.report.entries import Entry, default_ids, slug
from diacritics.report.findings import check_findings
from diacritics.report.measuring import measure
from diacritics.report.protocols import cases
from diacritics.report.published import PUBLISHED, reported_systems
from diacritics.report.results import Measurements, ReferenceSet, Results, Scaling, ScalingPoint, Source, System
from diacritics.report.speeds import read_speeds

_REPORTED = [System(**system) for system in reported_systems()]


def collect(
    entries: Sequence[Entry], earlier: Measurements, speeds: Path | None, warn: Callable[[str], None]
) -> Results:
    """An earlier measurement stays, unless its folder is read again or a list gives its id to another."""
    found = _only(earlier, {system.id for system in earlier.systems if system.origin == "measured"} | _logs(earlier))
    for entry, name in zip(entries, default_ids(entries), strict=True):
        try:
            found = _add(found, entry, name)
        except InputError as error:
            if not entry.was_found:
                raise
            warn(f"left out: {error}")
    if speeds:
        timed = read_speeds(speeds, [system.id for system in found.systems])
        renewed = {speed.system for speed in timed}
        found.speeds = timed + [old for old in found.speeds if not (old.controlled and old.system in renewed)]
    found.systems += _REPORTED
    found.test_sets = _test_sets(found)
    return Results(
        **dict(found),
        version=__version__,
        sources=[Source(id=name, **source) for name, source in PUBLISHED["sources"].items()],
        scaling=_scaling(found.systems),
        protocol_cases=cases(),
        findings=check_findings(found),
    )


def _logs(found: Measurements) -> set[str]:
    return {loss.id for loss in found.losses}


def folders_of(found: Measurements) -> dict[str, str]:
    """The folder of each measured system and training log, by id."""
    return {s.id: s.folder for s in found.systems if s.folder} | {loss.id: loss.folder for loss in found.losses}


def _only(found: Measurements, ids: set[str]) -> Measurements:
    return Measurements(
        test_sets=found.test_sets,
        systems=[row for row in found.systems if row.id in ids],
        losses=[row for row in found.losses if row.id in ids],
        speeds=[row for row in found.speeds if row.system in ids],
        protocols=[row for row in found.protocols if row.system in ids],
        errors=[row for row in found.errors if row.system in ids],
    )


def _add(found: Measurements, entry: Entry, name: str) -> Measurements:
    folders, published = folders_of(found), {system.id for system in _REPORTED}
    if entry.id in published:
        raise InputError(f"[{entry.id}] is the id of a published system: choose another")
    same = next((known for known, folder in folders.items() if folder == entry.place()), None)
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    new_id = entry.id or same or next(free for free in names if free not in folders.keys() | published)
    before = next((system for system in found.systems if system.id == same), None)
    new = measure(entry.model_copy(update={"id": new_id}))
    if before and new.systems and (before.id, before.pooled) == (new_id, new.systems[0].pooled):
        # The same run again: its timings still hold, and so does what a list once said of it.
        new.speeds += [speed for speed in found.speeds if speed.system == same and speed.controlled]
        if not entry.id:
            described = before.model_dump(include={"name", "group", "parameters", "note"})
            new.systems = [new.systems[0].model_copy(update=described)]
    for loss in new.losses if not entry.id else []:
        loss.name = next((old.name for old in found.losses if old.id == same), loss.name)
    kept = _only(found, folders.keys() - {same, new_id})
    return Measurements(**{field: rows + getattr(new, field) for field, rows in kept})


def _test_sets(found: Measurements) -> list[ReferenceSet]:
    """Those in use, with the study's first. A fine-tuned run does not name its set, so another run's name serves."""
    sets: dict[str, ReferenceSet] = {}
    for test_set in [ReferenceSet(**PUBLISHED["test_set"]), *found.test_sets]:
        if test_set.id not in sets or not sets[test_set.id].name:
            sets[test_set.id] = test_set
    return [test_set for name, test_set in sets.items() if any(system.test_set == name for system in found.systems)]


def _scaling(systems: list[System]) -> list[Scaling]:
    """A curve for each model and method that was trained on two or more shares of the same data."""
    curves = defaultdict(list)
    for system in systems:
        if training := system.training:
            key = system.source, system.test_set, system.protocol, training.base_model
            curves[key, training.method, training.data].append((training.fraction, system))
    found = []
    for (key, method, data), runs in curves.items():
        if len(dict(runs)) > 1:
            source, test_set, protocol, base_model = key
            points = [
                ScalingPoint(system=system.id, fraction=fraction, average=overall[0], **overall[1].model_dump())
                for fraction, system in sorted(curves.get((key, "none", ""), [])[:1] + runs, key=lambda run: run[0])
                if (overall := system.overall())
            ]
            found.append(
                Scaling(
                    id=slug("-".join([*key, method, data])),
                    name=f"{base_model}, {method}",
                    origin=runs[0][1].origin,
                    source=source,
                    test_set=test_set,
                    protocol=protocol,
                    points=points,
                )
            )
    return found
