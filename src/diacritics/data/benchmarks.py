"""Test sets: the named public ones, and a user's own files."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from diacritics.data.files import read_lines, replacing
from diacritics.data.pairs import read_pairs
from diacritics.data.tables import REFERENCE_NAMES, Cells, Table, is_table
from diacritics.errors import InputError

SAMPLE = Path(__file__).with_name("sample.csv")  # model-labelled sentences of our own, for a first look
HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Benchmark:
    file: str
    location: str  # under HOST
    sha256: str


_FADEL = "AliOsm/arabic-text-diacritization/e083579c03e489936200b69d792fd426bb576743/dataset"
_CATT = "abjadai/catt/8d5330499feb85f6625e6af632141ed2ed6065fd/benchmarking"
BENCHMARKS = {
    "sadeed-diac-25": Benchmark(
        "sadeed-diac-25.csv",
        "misraj-ai/Sadeed/b00fe29c96fe3ce93ea38ddcb221a6ef0c63fe3b/SadeedDiac-25/SadeedDiac.csv",
        "1156d28dee4e11bbeec8b49919a1f85ce4aef55994c932d3017f782f91e74489",
    ),
    "fadel-test": Benchmark(
        "fadel-test.txt", f"{_FADEL}/test.txt", "4e851ff836f0a178abb15d9f4a8bcf92748b77cc0d67030d9fae2fbe698baa12"
    ),
    "fadel-val": Benchmark(
        "fadel-val.txt", f"{_FADEL}/val.txt", "0fde23882c51fa41248324ff9a5e1cc2a921714389d7c3cba419fd5eeae9c710"
    ),
    "catt": Benchmark(
        "catt.txt",
        f"{_CATT}/all_models_CATT_data/CATT_data_gt.txt",
        "a021a4247e8974b5c861a408c042a3531ffd0e9562ca229de41018e1530f53bf",
    ),
    "wikinews-2014": Benchmark(
        "wikinews-2014.txt",
        f"{_CATT}/all_models_WikiNews_data/WikiNews_data_gt.txt",
        "7639173c6e92365e9b0f623e813ecd793ca0dfc9c59c8480e64b0dcff6797711",
    ),
}


@dataclass(frozen=True)
class CorrectionSet:
    """Texts with their corrections. These are not downloaded: the user puts them in DIACRITICS_DATA/correction."""

    home: str  # on GitHub
    files: dict[str, str]  # with their SHA-256: the pairs, then the gold edits if there are any


_ZAEBUC = "CAMeL-Lab/arabic-gec"
CORRECTION_SETS = {
    "zaebuc-dev": CorrectionSet(
        _ZAEBUC,
        {
            "zaebuc-dev.tsv": "638c63730bf1b818b587dd9c3534b67124cac52dd3df447f67c17489d7882fdd",
            "zaebuc_dev.m2": "4ab2ffdb9eaabaafe8d5a267c61d77f467498a1716afbefe994a192a364f92ff",
        },
    ),
    "zaebuc-test": CorrectionSet(
        _ZAEBUC,
        {
            "zaebuc-test.tsv": "3765d89b6e36e3741a2f60f253e8811a525727f7cd42bae2a78cf016c03fab77",
            "zaebuc_test.m2": "9853075d4da16c791445502c2de1af6700fa9631df80041a2c6976eee8b32915",
        },
    ),
    "nahw": CorrectionSet(
        "qcri/nahw-arabic-grammar-benchmark",
        {"nahw-test.tsv": "3a69567e7c1f530aecf0761585a7acd780d77ac757b76d0d5d87672d146c3812"},
    ),
}


class Paragraph(NamedTuple):
    reference: str
    fields: dict[str, str]  # the row's other columns, by which results can be grouped
    prediction: str = ""


def locate(name: str) -> Path:
    """The file of a named benchmark, downloaded if need be; or else the path that `name` is."""
    path, known = Path(name), BENCHMARKS.get(name.lower())
    if name == "sample" and not path.is_file():
        return SAMPLE
    if is_correction_set(name):
        return correction_files(name)[0]
    if not known or path.is_file():
        if not path.exists():
            names = ", ".join(["sample", *BENCHMARKS, *CORRECTION_SETS])
            raise InputError(f"{name} is no file, and no benchmark: those are {names}")
        return path
    if folder := os.environ.get("DIACRITICS_DATA"):
        if not (path := Path(folder, known.file)).is_file():
            raise InputError(f"DIACRITICS_DATA is {folder}, which has no {known.file}")
        return path
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "diacritics", known.file)
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != known.sha256:
        _download(known, path)
    return path


def is_correction_set(name: str) -> bool:
    return name.lower() in CORRECTION_SETS and not Path(name).is_file()


def correction_files(name: str) -> list[Path]:
    known, root = CORRECTION_SETS[name.lower()], os.environ.get("DIACRITICS_DATA")
    paths = [Path(root or "", "correction", file) for file in known.files]
    if not root or not all(path.is_file() for path in paths):
        raise InputError(
            f"{name} is not downloaded for you. Get it from github.com/{known.home}, and put "
            f"{' and '.join(known.files)} in a folder named correction inside DIACRITICS_DATA ({root or 'not set'}). "
            "Each line of the .tsv is a source, a tab and its correction."
        )
    for path in paths:
        if hashlib.sha256(path.read_bytes()).hexdigest() != known.files[path.name]:
            raise InputError(f"{path} does not have the checksum of {name}: to use it as it is, give its path")
    return paths


def _download(benchmark: Benchmark, path: Path) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    url = f"{HOST}/{benchmark.location}"
    advice = f"Put {benchmark.file} in a folder and set DIACRITICS_DATA to it."
    try:
        with urlopen(url, timeout=30) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise InputError(f"cannot download {url} ({error}). {advice}") from error
    if hashlib.sha256(content).hexdigest() != benchmark.sha256:
        raise InputError(f"{url} does not have the expected checksum. {advice}")
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def read_references(path: Path, column: str | None = None) -> Iterator[Paragraph]:
    """A text file's lines, blank ones included, or a table's rows that are not empty.

    A named correction set gives both sides of each pair.
    """
    if not column and any(path.name in known.files for known in CORRECTION_SETS.values()):
        sides = (zip(pair, ("as written", "corrected"), strict=True) for pair in read_pairs(path))
        return (Paragraph(text, {"source": side}) for pair in sides for text, side in pair)
    if not is_table(path):
        return (Paragraph(line, {}) for line in read_lines(path))
    table = Table(path, [column])
    return read_paragraphs(table, reference_column(table, column))


def reference_column(table: Table, name: str | None) -> int:
    place = table.require(name) if name else table.find(REFERENCE_NAMES)
    if place is None and len(marked := table.marked_columns()) == 1:
        place = marked[0]
    if place is None:
        columns = ", ".join(table.columns)
        raise InputError(f"{table.path}: which column holds the reference? Name one with --ref-col: {columns}")
    return place


def read_paragraphs(table: Table, reference: int, prediction: int | None = None) -> Iterator[Paragraph]:
    others = [(place, name) for place, name in enumerate(table.columns) if place not in (reference, prediction)]
    # SadeedDiac-25 gives a row's register only through its file name.
    filename = table.find(["filename"]) if table.find(["domain"]) is None else None
    if filename is not None and not any(_register(row, filename) == "CA" for row in table.head):
        filename = None
    for number, row in table.rows():
        predicted = "" if prediction is None else row[prediction]
        if row[reference].strip():
            fields = {name: row[place] for place, name in others}
            if filename is not None:
                fields["domain"] = _register(row, filename)
            yield Paragraph(row[reference], fields, predicted)
        elif predicted.strip():
            raise InputError(f"{table.path}: row {number} has a prediction and no reference")


def _register(row: Cells, filename: int) -> str:
    return "CA" if "fadel" in row[filename].lower() else "MSA"
