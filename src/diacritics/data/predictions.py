"""Pairing a system's predictions with their references, and noticing when the pairing is wrong."""

import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from diacritics.data.benchmarks import Paragraph, read_paragraphs, read_references, reference_column
from diacritics.data.files import read_lines
from diacritics.data.overlap import hash_lines, in_blocks
from diacritics.data.tables import INDEX_NAMES, PREDICTION_NAMES, Table, is_table, plain_name
from diacritics.errors import InputError
from diacritics.text.marks import count_vowels

_REGISTER_IN_NAME = re.compile(r"_(CA|MSA)(?![A-Za-z])")
_OVERRIDE = "Pass --force to score them as they are."


def read_predictions(
    path: Path,
    references: Path | None = None,
    prediction_column: str | None = None,
    reference_name: str | None = None,
    keep_empty_lines: bool = False,
) -> Iterator[Paragraph]:
    """The paragraphs of one table, or of a file of predictions beside a file of references."""
    if not references:
        table = Table(path, [prediction_column, reference_name])
        return read_paragraphs(table, *_both_columns(table, prediction_column, reference_name))
    return read_beside(path, read_references(references, reference_name), prediction_column, keep_empty_lines)


def read_beside(
    path: Path, paragraphs: Iterator[Paragraph], prediction_column: str | None = None, keep_empty_lines: bool = False
) -> Iterator[Paragraph]:
    """The paragraphs, each with its prediction from a file."""
    if not is_table(path):
        return _side_by_side(read_lines(path), paragraphs, path, keep_empty_lines)
    table = Table(path, [prediction_column])
    place = _prediction_column(table, prediction_column, None)
    if _is_numbered(table):
        return _by_index(table, place, paragraphs)
    # With one column, an empty row can only be an empty prediction.
    predictions = (row[place] for _, row in table.rows() if len(row) == 1 or any(map(str.strip, row)))
    return _side_by_side(predictions, paragraphs, path, keep_empty_lines)


def _is_numbered(table: Table) -> bool:
    """Whether the table is only a row number and a prediction."""
    if len(table.columns) != 2 or table.has_header:
        return len(table.columns) == 2 and table.find(INDEX_NAMES) is not None
    return all(row[0].strip().isdecimal() for row in table.head if any(map(str.strip, row)))


def _both_columns(table: Table, prediction_name: str | None, reference_name: str | None) -> tuple[int, int]:
    if len(table.columns) == 1 or _is_numbered(table):
        raise InputError(f"{table.path} holds no references: give a file of them, or a benchmark's name, as well")
    is_bare_pair = not table.has_header and len(table.columns) == 2
    if is_bare_pair and not reference_name:
        reference = 1 - _prediction_column(table, prediction_name, None)
    else:
        reference = reference_column(table, reference_name)
    prediction = _prediction_column(table, prediction_name, reference)
    if prediction == reference:
        name = table.columns[reference]
        raise InputError(
            f"{table.path}: column {name!r} cannot be both the prediction and the reference; see --ref-col"
        )
    return reference, prediction


def _prediction_column(table: Table, name: str | None, reference: int | None) -> int:
    if (place := table.require(name) if name else table.find(PREDICTION_NAMES)) is not None:
        return place
    places = [place for place in range(len(table.columns)) if place != reference]
    names = {place: plain_name(table.columns[place]) for place in places}
    candidates = (
        [place for place in places if "pred" in names[place]]
        or [place for place in places if names[place] in ("output", "model_output")]
        or (places[-1:] if len(table.columns) == 1 or (len(table.columns) == 2 and not table.has_header) else [])
    )
    if len(candidates) != 1:
        columns = ", ".join(table.columns)
        raise InputError(f"{table.path}: which column holds the predictions? Name one with --pred-col: {columns}")
    return candidates[0]


def _by_index(table: Table, place: int, references: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """The study's checkpoints: rows in any order, numbered from 0, in some files within one register."""
    paragraphs = [paragraph for paragraph in references if paragraph.reference.strip()]
    predictions = {row[1 - place].strip(): row[place] for _, row in table.rows() if any(map(str.strip, row))}
    if register := _REGISTER_IN_NAME.search(table.path.name):
        paragraphs = [row for row in paragraphs if row.fields.get("domain", register[1]) == register[1]]
    first = 0 if "0" in predictions else 1
    numbers = [str(first + number) for number in range(len(paragraphs))]
    if predictions.keys() != set(numbers):
        found = len(predictions.keys() & set(numbers))
        raise InputError(
            f"{table.path} has {len(predictions)} numbered predictions, {found} of the {len(numbers)} needed"
        )
    return (row._replace(prediction=predictions[number]) for number, row in zip(numbers, paragraphs, strict=True))


def _side_by_side(
    predictions: Iterator[str], references: Iterator[Paragraph], path: Path, keep_empty_lines: bool
) -> Iterator[Paragraph]:
    """A blank prediction keeps its row; a blank reference is no row."""
    paired, prediction = 0, next(predictions, None)
    for reference, fields, _ in references:
        if not reference.strip():
            if prediction is not None and not prediction.strip():
                if keep_empty_lines:
                    yield Paragraph("", fields)
                prediction = next(predictions, None)
        elif prediction is None:
            wanted = paired + 1 + sum(bool(row.reference.strip()) for row in references)
            raise InputError(f"different lengths: {path} has {paired} predictions for {wanted} references")
        else:
            yield Paragraph(reference, fields, prediction)
            paired, prediction = paired + 1, next(predictions, None)
    rest = enumerate(predictions, 2)
    if surplus := max((n for n, text in rest if text.strip()), default=bool(prediction and prediction.strip())):
        raise InputError(
            f"different lengths: {path} has {paired + surplus} predictions for {paired} references "
            "(a blank line counts as an empty prediction)"
        )


def checked(paragraphs: Iterable[Paragraph], name: object) -> Iterator[Paragraph]:
    """Pass the paragraphs on; after the last, refuse them if their rows look shifted or their columns swapped."""
    predicted, wanted = array("Q"), array("Q")
    predicted_vowels = wanted_vowels = predicted_words = wanted_words = 0
    for block in in_blocks(paragraphs, 1000):
        references, _, predictions = zip(*block, strict=True)
        given, expected = hash_lines(predictions), hash_lines(references)
        predicted.frombytes(given.whole_lines().tobytes())
        wanted.frombytes(expected.whole_lines().tobytes())
        predicted_words, wanted_words = predicted_words + len(given.words), wanted_words + len(expected.words)
        predicted_vowels += count_vowels("".join(predictions))
        wanted_vowels += count_vowels("".join(references))
        yield from block

    if wanted_vowels < wanted_words / 4:
        cause = "the columns look swapped." if predicted_vowels > predicted_words else "are they the input text?"
        raise InputError(f"{name}: the references have almost no marks: {cause} {_OVERRIDE}")
    _check_order(np.frombuffer(predicted, np.uint64), np.frombuffer(wanted, np.uint64), name)


def _check_order(predicted: np.ndarray, wanted: np.ndarray, name: object) -> None:
    is_misplaced = (predicted != wanted) & (predicted != 0)
    is_misplaced[is_misplaced] = np.isin(predicted[is_misplaced], wanted)
    # One such row may be chance; two in a row are not.
    if len(runs := np.flatnonzero(is_misplaced[:-1] & is_misplaced[1:])):
        row = runs[0]
        homes = np.flatnonzero(wanted == predicted[row])
        raise InputError(
            f"{name}: the rows look shifted: prediction {row + 1} has the text of reference "
            f"{homes[abs(homes - row).argmin()] + 1}, and {is_misplaced.sum()} are out of place. {_OVERRIDE}"
        )
