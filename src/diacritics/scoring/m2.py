"""MaxMatch (Dahlmeier and Ng, 2012): of all the ways to read a prediction as edits, the one closest to the gold edits.

The paper adds an edge to the alignment lattice for every phrase that could be one edit, which takes cubic time. Here
a path carries the state of its unfinished edit instead, so each node of the lattice is visited once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from diacritics.errors import InputError

BETA = 0.5
MOST_UNCHANGED = 2  # words inside one edit
MOST_TOKENS = 5000  # in a text: the Levenshtein table is their square
_MOST_NODES = 250_000
_CLOSED = -1  # in place of the number of unchanged words, when no edit is under way

Tokens = tuple[str, ...]
Node = tuple[int, int]  # how many tokens of the source and of the prediction lie behind
Lattice = dict[Node, dict[Node, bool]]  # each step from each node, and whether it keeps a token


class GoldEdit(NamedTuple):
    start: int
    end: int
    corrections: tuple[Tokens, ...]  # any of which is right


class Annotated(NamedTuple):
    source: Tokens
    annotations: list[list[GoldEdit]]  # one for each annotator


class Tally(NamedTuple):
    right: int
    proposed: int
    gold: int


def count(texts: Sequence[Annotated], predictions: Sequence[Tokens]) -> list[Tally]:
    """Each text's tally, under the annotator who gives the best F-score for all the texts so far."""
    tallies, total = [], np.zeros(len(Tally._fields))
    for number, ((source, annotations), prediction) in enumerate(zip(texts, predictions, strict=True), 1):
        if source == prediction:
            offered = [Tally(0, 0, len(gold)) for gold in annotations]
        else:
            lattice = _lattice(source, prediction, f"text {number}")
            offered = [_best_path(lattice, prediction, gold) for gold in annotations]
        tallies.append(max(offered, key=lambda tally: _merit(*(total + tally))))
        total += tallies[-1]
    return tallies


def _merit(right: float, proposed: float, gold: float) -> tuple[float, float, float]:
    weight = proposed + BETA**2 * gold
    return right / weight if weight else 1 / (1 + BETA**2), right, -weight


def _lattice(source: Tokens, prediction: Tokens, name: str) -> Lattice:
    """Every cheapest alignment, with a replacement costing one step and, as in the official scorer, also two."""
    numbers = {token: number for number, token in enumerate({*source, *prediction})}
    is_same = np.equal.outer([numbers[token] for token in source], [numbers[token] for token in prediction])
    end = len(source), len(prediction)
    lattice: Lattice = {end: {}}
    for replacement in (1, 2):
        distance, pending, seen = _distances(is_same, replacement).item, [end], {end}
        while pending:
            i, j = node = pending.pop()
            diagonal = 0 if i and j and source[i - 1] == prediction[j - 1] else replacement
            for before, cost in (((i - 1, j - 1), diagonal), ((i - 1, j), 1), ((i, j - 1), 1)):
                if min(before) >= 0 and distance(before) + cost == distance(node):
                    lattice.setdefault(before, {})[node] = not cost
                    if before not in seen:
                        seen.add(before)
                        pending.append(before)
            if len(seen) > _MOST_NODES:
                raise InputError(f"{name} has too little in common with its source: are these the right rows?")
    return lattice


def _distances(is_same: np.ndarray, replacement: int) -> np.ndarray:
    """The Levenshtein table. A running minimum does all of a row's insertions at once."""
    places = np.arange(is_same.shape[1] + 1, dtype=np.int16)
    table = np.tile(places, (len(is_same) + 1, 1))
    for i, same in enumerate(is_same):
        row = table[i] + 1
        row[1:] = np.minimum(row[1:], table[i, :-1] + replacement * ~same)
        table[i + 1] = np.minimum.accumulate(row - places) + places
    return table


def _best_path(lattice: Lattice, prediction: Tokens, gold: Sequence[GoldEdit]) -> Tally:
    """The path with the most gold edits; of those, the fewest steps outside them; of those, the fewest edits."""
    starting = defaultdict(list)
    for number, edit in enumerate(gold):
        starting[edit.start].append((number, edit))
    # A state is the unchanged words in the open edit, and the first gold edit that is still free: without that,
    # a word inserted twice would be right twice. A cost is (-right, steps, wrong).
    best: dict[Node, dict[tuple[int, int], tuple[int, int, int]]] = defaultdict(
        dict, {(0, 0): {(_CLOSED, 0): (0, 0, 0)}}
    )

    def offer(node: Node, unchanged: int, free: int, *cost: int) -> None:
        if (unchanged, free) not in best[node] or cost < best[node][unchanged, free]:
            best[node][unchanged, free] = cost[0], cost[1], cost[2]

    for node in sorted(lattice):
        matches = [(n, end) for n, edit in starting[node[0]] for end in _ends(lattice, prediction, node, edit)]
        states = best.pop(node)
        for (unchanged, free), (lost, steps, wrong) in states.items():
            for after, keeps in lattice[node].items():
                still_free = free if after[0] == node[0] else 0
                if keeps:
                    offer(
                        after, unchanged + 1 if 0 <= unchanged < MOST_UNCHANGED else _CLOSED, 0, lost, steps + 1, wrong
                    )
                else:
                    offer(after, 0, still_free, lost, steps + 1, wrong + 1)
                    if unchanged != _CLOSED:
                        offer(after, unchanged, still_free, lost, steps + 1, wrong)
            for number, end in matches:
                if end[0] > node[0] or number >= free:
                    offer(end, _CLOSED, 0 if end[0] > node[0] else number + 1, lost - 1, steps, wrong)
    lost, _, wrong = min(states.values())
    return Tally(-lost, wrong - lost, len(gold))


def _ends(lattice: Lattice, prediction: Tokens, start: Node, edit: GoldEdit) -> Iterator[Node]:
    """The nodes that are reached from `start` by making a gold edit."""
    for correction in edit.corrections:
        end = edit.end, start[1] + len(correction)
        if prediction[start[1] : end[1]] != correction:
            continue
        reached = {(start, 0, False)}  # with the number of words kept, and whether anything has changed
        while reached and not any(node == end and has_changed for node, _, has_changed in reached):
            reached = {
                (after, kept + keeps, has_changed or not keeps)
                for node, kept, has_changed in reached
                for after, keeps in lattice[node].items()
                if after[0] <= end[0] and after[1] <= end[1] and kept + keeps <= MOST_UNCHANGED
            }
        if reached:
            yield end
