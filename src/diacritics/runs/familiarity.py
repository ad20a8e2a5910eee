"""Which words a system has met in training."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from diacritics.arrays import Flags
from diacritics.data import corpus
from diacritics.data.overlap import hash_lines, in_blocks
from diacritics.data.sources import find_sources
from diacritics.scoring.analysis import IsSeen
from diacritics.systems import tagger_folder
from diacritics.tagger import tagger
from diacritics.tagger.lexicon import Lexicon


def seen_in(places: Sequence[str]) -> IsSeen:
    """A test of bare words against training text, prepared corpora or trained models."""
    tests = list(map(_seen_in_one, places))
    return lambda words: np.any([is_seen(words) for is_seen in tests], axis=0)


def _seen_in_one(place: str) -> Callable[[list[str]], Flags]:
    if place == "embedded" or Path(place, tagger.MANIFEST).is_file():
        lexicon = Lexicon.load(tagger_folder(place) / tagger.LEXICON_FILE)
        return lambda words: lexicon.familiarity(words) > 0
    if Path(place, corpus.MANIFEST).is_file():
        lines = (form.text for form in corpus.Corpus.load(Path(place)).forms)
    else:
        lines = (line for source in find_sources([place]) for line in source.lines())
    seen: set[int] = set()
    for block in in_blocks(lines):
        seen.update(np.unique(hash_lines(block).words).tolist())

    def is_seen(words: list[str]) -> Flags:
        hashed = hash_lines(words)
        is_new = [word not in seen for word in hashed.words.tolist()]
        return np.bincount(hashed.lines, is_new, len(words)) == 0

    return is_seen
