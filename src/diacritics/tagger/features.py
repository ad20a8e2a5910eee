"""What the network is told about each distinct token. Training and prediction both use this code."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from diacritics.arrays import Bytes, Floats, Integers, spread, starts_of
from diacritics.data.corpus import Form
from diacritics.tagger.lexicon import FAVOURED_WORDS, LONGEST_READING, STEMS, WORDS, Keys, Lexicon
from diacritics.text.affixes import PATTERN_LETTERS, stem_spans
from diacritics.text.letters import ALPHABET, spell
from diacritics.text.marks import DOUBLED, N_LABELS, UNKNOWN, completes

N_LETTERS = len(ALPHABET) + 1  # 0 stands in for a token that is not a word
N_PLACES = 12
N_EDGE_LETTERS = 8  # a word's vector is made from its first four letters and its last four
N_HASHED = 4  # the word, its stem, its affixes, its consonant pattern
N_VIEWS = 4  # the word in the whole corpus and in its favoured sources; its likeliest stem and its longest other one
EVIDENCE_WIDTH = N_VIEWS * (N_LABELS + 1)

_BLANK_ROOT = bytes(
    number if 0 < number < N_LETTERS and ALPHABET[number - 1] in PATTERN_LETTERS else 0 for number in range(256)
)
_STEM_SEED, _AFFIX_SEED, _PATTERN_SEED, _SYMBOL_SEED = 2, 11, 12, 13
_EDGE_DEPTHS = np.tile(np.arange(N_EDGE_LETTERS // 2), 2)
_EDGE_PLACES = np.where(np.arange(N_EDGE_LETTERS) < N_EDGE_LETTERS // 2, _EDGE_DEPTHS, -1 - _EDGE_DEPTHS)
# Rarer words and stems get no vector of their own: training would see them too seldom to learn one.
_LEAST_WORD_WEIGHT, _LEAST_FAVOURED_WEIGHT, _LEAST_STEM_WEIGHT = 15, 3, 8

# [written label, label in the lexicon]. A stem's last letter records only whether it is doubled.
_AGREES = np.array(
    [
        [UNKNOWN in (written, label) or label == DOUBLED or completes(label, written) for label in range(UNKNOWN + 1)]
        for written in range(UNKNOWN + 1)
    ]
)


class Features(NamedTuple):
    """The encoder's inputs, for L letters in W tokens."""

    letters: Integers  # [L, 4]: the letter, its written marks, its place from the start and from the end
    evidence: Floats  # [L, EVIDENCE_WIDTH]
    neighbours: Integers  # [L, 3]: the letter before, itself and the letter after; L outside the word
    owners: Integers  # [L]: the token
    edges: Integers  # [W, N_EDGE_LETTERS]; L past the word's end
    hashes: Integers  # [W, N_HASHED]; 0 for none


def extract_features(forms: Sequence[Form], lexicon: Lexicon) -> Features:
    """Features of tokens whose labels are the marks that the writer gave."""
    spellings = [spell(form.text) if form.labels else b"\0" for form in forms]
    lengths = np.array([len(spelling) for spelling in spellings])
    written = np.frombuffer(b"".join([form.labels or b"\0" for form in forms]), np.uint8)
    owners, places = spread(lengths)
    starts, total = starts_of(lengths), len(owners)
    remaining = lengths[owners] - 1 - places

    keys, spans, weights = _look_up(forms, spellings, lexicon)
    rows = np.arange(total)
    neighbours = np.stack([np.where(places, rows - 1, total), rows, np.where(remaining, rows + 1, total)], axis=1)
    edges = starts[:, None] + _EDGE_PLACES % lengths[:, None]
    edges[lengths[:, None] <= _EDGE_DEPTHS] = total
    letters = np.frombuffer(b"".join(spellings), np.uint8)
    return Features(
        np.stack([letters, written, np.minimum(places, N_PLACES - 1), np.minimum(remaining, N_PLACES - 1)], axis=1),
        _evidence(lexicon, keys, spans + starts[:, None, None], written),
        neighbours,
        owners,
        edges,
        _hashes(forms, spellings, keys, spans, weights),
    )


def _look_up(forms: Sequence[Form], spellings: list[bytes], lexicon: Lexicon) -> tuple[Keys, Integers, Floats]:
    """For each token and view: the lexicon's key, the span of letters that it covers, and its weight."""
    seed = lexicon.seeds[STEMS]
    candidates = np.array(
        [
            (number, start, end, crc32(spelling[start:end], seed))
            for number, (form, spelling) in enumerate(zip(forms, spellings, strict=True))
            for start, end in stem_spans(form.text[: len(spelling)])
        ]
    )
    owners, sizes = candidates[:, 0], candidates[:, 2] - candidates[:, 1]
    support = lexicon.top_weights(candidates[:, 3].astype(np.uint32))
    first = owners.searchsorted(np.arange(len(forms)))
    # A short stem is shared by more words, by chance too, so it needs more support to win.
    likeliest = np.lexsort((-support * 2.0 ** np.minimum(sizes, LONGEST_READING) * np.where(sizes > 2, 1, 0.1), owners))
    likeliest = likeliest[first]
    others = sizes * (support > 0)
    others[likeliest] = 0
    longest = np.lexsort((-others, owners))[first]

    chosen = candidates[np.stack([first, first, likeliest, longest], axis=1)]
    keys = chosen[:, :, 3].astype(np.uint32)
    keys[:, 0], keys[:, 1] = lexicon.keys_of(spellings, WORDS), lexicon.keys_of(spellings, FAVOURED_WORDS)
    spans = chosen[:, :, 1:3]
    spans[others[longest] == 0, 3] = 0
    return keys, spans, lexicon.top_weights(keys[:, :3])


def _evidence(lexicon: Lexicon, keys: Keys, spans: Integers, written: Bytes) -> Floats:
    """For each letter and view: how the readings that agree with the written marks label it, and their weight."""
    rows, queries = lexicon.rows(keys.ravel())
    starts, ends = spans.reshape(-1, 2)[queries].T
    row_of, places = spread(np.minimum(ends - starts, LONGEST_READING))
    labels = lexicon.labels[lexicon.readings[rows][row_of], places]
    letters = starts[row_of] + places
    weights = lexicon.weights(rows)
    if written.any():
        weights[row_of[~_AGREES[written[letters], labels]]] = 0
    cells = (letters * N_VIEWS + (queries % N_VIEWS)[row_of]) * (N_LABELS + 1) + labels
    evidence = np.zeros((len(written) * N_VIEWS, N_LABELS + 1), np.float32)
    np.add.at(evidence.reshape(-1), cells, weights[row_of])
    # A stem's last letter is mostly UNKNOWN, so that share counts in the total too.
    totals = np.zeros(len(evidence), np.float32)
    np.add.at(totals, cells // (N_LABELS + 1), weights[row_of])
    evidence /= (totals + 0.01)[:, None]
    np.sqrt(evidence, out=evidence)
    evidence[:, UNKNOWN] = np.log1p(totals) / 6
    return evidence.reshape(len(written), EVIDENCE_WIDTH)


def _hashes(forms: Sequence[Form], spellings: list[bytes], keys: Keys, spans: Integers, weights: Floats) -> Integers:
    hashes = np.zeros((len(forms), N_HASHED), np.int64)
    hashes[:, 0] = keys[:, 0] * ((weights[:, 0] >= _LEAST_WORD_WEIGHT) | (weights[:, 1] >= _LEAST_FAVOURED_WEIGHT))
    hashes[:, 1:] = [
        (
            crc32(spelling[start:end], _STEM_SEED),
            crc32(spelling[:start] + b"\0" + spelling[end:], _AFFIX_SEED),
            crc32(spelling[start:end].translate(_BLANK_ROOT), _PATTERN_SEED),
        )
        if form.labels
        else (0, crc32(form.text.encode(), _SYMBOL_SEED), 0)
        for form, spelling, (start, end) in zip(forms, spellings, spans[:, 2].tolist(), strict=True)
    ]
    hashes[:, 1] *= weights[:, 2] >= _LEAST_STEM_WEIGHT
    return hashes
