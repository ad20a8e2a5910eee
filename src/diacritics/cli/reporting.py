"""The `report` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from diacritics.cli.output import print_table, warn
from diacritics.errors import needs_extra


def report(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(help="Run folders, folders that hold some, or a .toml list. By default, those in outputs/."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report's folder.")] = Path("Reports"),
    speeds: Annotated[Path | None, typer.Option(help="A table of speeds that were timed on an idle machine.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Drop the measurements that the report already has.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that someone else wrote or changed.")] = False,
) -> None:
    """Build the PDF, the workbook and the charts from run folders, beside the study's published figures."""
    with needs_extra("report", "The report"):
        from diacritics.report.collecting import Collection
        from diacritics.report.entries import find_entries, search
        from diacritics.report.publishing import publish, read_results

    entries = find_entries(runs) if runs else list(search(Path("outputs")))
    earlier = read_results(output, force)
    collection = Collection(None if fresh else earlier)
    collection.add_all(entries, lambda message: print(message, file=sys.stderr), warn)
    if speeds:
        collection.add_speeds(speeds)
    results = collection.results()
    files = publish(results, output, earlier, force)

    rows = [[finding.title, finding.verdict, f"{finding.held} of {finding.tested}"] for finding in results.findings]
    print_table(["the study's claim", "verdict", "checks that hold"], rows)
    measured = sum(system.origin == "measured" for system in results.systems)
    print(f"\nSystems: {measured} measured, {len(results.systems) - measured} as others report them.")
    if not measured:
        print("To add your own, run `diacritics benchmark` and then this command again.")
    print(*(f"Wrote {os.path.relpath(file)}" for file in files), sep="\n")
