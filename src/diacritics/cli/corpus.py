"""The commands that work on training text: `prepare` and `audit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from diacritics.cli.grading import AsJson, ReferenceColumn
from diacritics.cli.output import print_json, print_records
from diacritics.errors import InputError

Column = Annotated[str | None, typer.Option(help="The column of tables that holds the training text.")]


def prepare(
    sources: Annotated[list[str], typer.Argument(help="Files or folders of marked text, or a Hub data set's id.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to create.")] = Path("outputs/corpus"),
    exclude: Annotated[list[str] | None, typer.Option(help="A test or validation set of your own to keep out.")] = None,
    benchmarks: Annotated[bool, typer.Option(help="Keep the named benchmarks out, which needs their files.")] = True,
    column: Column = None,
) -> None:
    """Turn marked text into training data: one convention, no duplicates, nothing from a test set."""
    from rich.console import Console

    from diacritics.data.benchmarks import BENCHMARKS, locate, read_references
    from diacritics.data.files import replacing
    from diacritics.data.prepare import prepare_corpus
    from diacritics.data.sources import find_sources

    require_free(output)
    found = find_sources(sources, column)
    try:
        test_sets = [locate(name) for name in (BENCHMARKS if benchmarks else ())]
    except InputError as error:
        raise InputError(f"{error} Or pass --no-benchmarks, if you will not report scores on them.") from error
    test_sets += map(locate, exclude or ())
    tests = [paragraph.reference for path in test_sets for paragraph in read_references(path)]
    with Console(stderr=True, markup=False).status("") as status:

        def announced() -> Iterator[tuple[str, Iterator[str]]]:
            for number, source in enumerate(found, 1):
                status.update(f"Reading source {number} of {len(found)}")
                yield source.name, source.lines()

        corpus = prepare_corpus(announced(), tests)
    with replacing(output) as folder:
        corpus.save(folder, {"excluded": [path.name for path in test_sets]})
    rows = [{"source": source.name, **source.counts} for source in corpus.sources]
    total = {key: sum(source.counts[key] for source in corpus.sources) for key in corpus.sources[0].counts}
    print_records([*rows, {"source": "total", **total}])
    print(f"\nWrote {output}")


def audit(
    train: Annotated[list[str], typer.Argument(help="Training text: files, folders, a benchmark or a Hub data set.")],
    test: Annotated[str, typer.Argument(help="The test set: a benchmark's name, or a file.")],
    write_clean: Annotated[Path | None, typer.Option(help="Write the training text here, without its leaks.")] = None,
    by: Annotated[str | None, typer.Option(help="Group the test set by this column; by default, by source.")] = None,
    examples: Annotated[int, typer.Option(min=0, help="How many leaks and formulas to show.")] = 5,
    column: Column = None,
    reference_column: ReferenceColumn = None,
    as_json: AsJson = False,
) -> None:
    """Find the test set's text in the training text."""
    from diacritics.data.audit import Audit
    from diacritics.data.benchmarks import locate, read_references
    from diacritics.data.sources import find_sources
    from diacritics.runs.grading import REGISTER_COLUMN, find_field

    if write_clean:
        require_free(write_clean)
    paragraphs = [row for row in read_references(locate(test), reference_column) if row.reference.strip()]
    by = find_field(paragraphs[0], by, "filename", "source", REGISTER_COLUMN) if paragraphs else None
    result = Audit(find_sources(train, column), paragraphs)
    if write_clean:
        result.write_clean(write_clean)
    found = result.to_dict(by, examples)
    if as_json:
        return print_json(found)
    print("{leaking_lines:,} of {training_lines:,} training lines ({training_words:,} words) leak.".format(**found))
    parts = [*found["groups"].items(), ("all", found["test"])]
    print_records([{"part": name, **counts} for name, counts in parts], "Test paragraphs")
    sources = [{"source": name, "lines": count} for name, count in found["leaking_lines_by_source"].items()]
    for title, records in (
        ("Leaking lines", sources),
        ("Leaks", found["examples"]),
        ("Stock formulas", found["stock_examples"]),
    ):
        if records:
            print_records(records, title)
    if write_clean:
        print(f"\nWrote {write_clean}")


def require_free(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} already exists: remove it, or choose another place")
