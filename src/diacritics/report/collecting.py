"""Gathering new folders, earlier measurements and published figures into one set of results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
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


class Collection:
    """An earlier report's measurement stays, unless its folder is read again or a list gives its id to another."""

    def __init__(self, earlier: Measurements | None) -> None:
        self._found = earlier or Measurements()
        self._keep(self._folders().keys())

    def _folders(self) -> dict[str, str]:
        """The folder of each measured system and training log, by id."""
        systems = {system.id: system.folder or "" for system in self._found.systems if system.origin == "measured"}
        return systems | {loss.id: loss.folder for loss in self._found.losses}

    def _keep(self, ids: Container[str]) -> None:
        found = self._found
        self._found = Measurements(
            test_sets=found.test_sets,
            systems=[row for row in found.systems if row.id in ids],
            losses=[row for row in found.losses if row.id in ids],
            speeds=[row for row in found.speeds if row.system in ids],
            protocols=[row for row in found.protocols if row.system in ids],
            errors=[row for row in found.errors if row.system in ids],
        )

    def add_all(self, entries: Sequence[Entry], tell: Callable[[str], None], warn: Callable[[str], None]) -> None:
        read = {entry.place() for entry in entries}
        for entry, name in zip(entries, default_ids(entries), strict=True):
            tell(f"Reading {entry.place()}")
            try:
                self._add(entry, name, warn)
            except InputError as error:
                if not entry.was_found:
                    raise
                warn(f"skipped: {error}")
        if kept := [name for name, folder in self._folders().items() if folder not in read]:
            tell(f"Keeping {len(kept)} earlier measurements of this report; --fresh drops them")

    def _add(self, entry: Entry, name: str, warn: Callable[[str], None]) -> None:
        folders, published = self._folders(), PUBLISHED["systems"].keys()
        if entry.id in published:
            raise InputError(f"[{entry.id}] is the id of a published system: choose another")
        same = next((known for known, folder in folders.items() if folder == entry.place()), None)
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
        new_id = entry.id or same or next(free for free in names if free not in folders.keys() | published)
        new = measure(entry.model_copy(update={"id": new_id}))
        for old in (system for system in self._found.systems if system.id in (same, new_id)):
            if not new.systems or (old.signature, old.pooled) != (new.systems[0].signature, new.systems[0].pooled):
                warn(f"{entry.place()} has other results than {old.id} had in this report, and takes its place")
            else:  # the same run: its timings still hold, and so does what a list once said of it
                timed = (speed for speed in self._found.speeds if speed.system == old.id and speed.controlled)
                new.speeds += [speed.model_copy(update={"system": new_id}) for speed in timed]
                described = set() if entry.id else {"name", "group", "parameters", "note"}
                new.systems = [new.systems[0].model_copy(update=old.model_dump(include=described))]
        for loss in [] if entry.id else new.losses:
            loss.name = next((old.name for old in self._found.losses if old.id == same), loss.name)
        self._keep(folders.keys() - {same, new_id})
        self._found = Measurements(**{field: rows + getattr(new, field) for field, rows in self._found})

    def add_speeds(self, path: Path) -> None:
        timed = read_speeds(path, [system.id for system in self._found.systems])
        renewed = {speed.system for speed in timed}
        self._found.speeds = timed + [s for s in self._found.speeds if not (s.controlled and s.system in renewed)]

    def results(self) -> Results:
        reported = [System(**system) for system in reported_systems()]
        found = self._found.model_copy(update={"systems": _told_apart(self._found.systems) + reported})
        found.test_sets = _test_sets(found)
        found.speeds = sorted(found.speeds, key=lambda speed: not speed.controlled)
        return Results(
            **dict(found),
            version=__version__,
            sources=[Source(id=name, **source) for name, source in PUBLISHED["sources"].items()],
            scaling=_scaling(found.systems),
            protocol_cases=cases(),
            findings=check_findings(found),
        )


def _told_apart(systems: list[System]) -> list[System]:
    """Two runs of one name, in one table, get their ids as well."""
    uses = Counter((system.name, system.test_set, system.protocol) for system in systems)
    return [
        system.model_copy(update={"name": f"{system.name} ({system.id})"})
        if uses[system.name, system.test_set, system.protocol] > 1
        else system
        for system in systems
    ]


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
