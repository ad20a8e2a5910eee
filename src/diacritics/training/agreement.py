"""Holding an exported tagger against the network that it came from."""

import numpy as np
import torch

from diacritics.data.corpus import LINE_END, Corpus, Form
from diacritics.errors import InputError
from diacritics.tagger.tagger import Tagger

_LINES = 2000
# How much of a letter's probability, on average, the export may move to other labels.
MOST_DISAGREEMENT = 0.02


def check_agreement(trained: Tagger, exported: Tagger, corpus: Corpus) -> dict[str, float]:
    """Run both on lines from across the corpus, without their marks."""
    numbers, lines = {Form(""): LINE_END}, []
    for source in corpus.sources:
        ends = np.flatnonzero(source.tokens == LINE_END)[: _LINES // len(corpus.sources) + 1]
        for line in np.split(source.tokens, ends + 1)[:-1]:
            forms = (corpus.forms[token] for token in line[:-1][:500].tolist())
            lines.append([numbers.setdefault(Form(text, bytes(len(labels))), len(numbers)) for text, labels in forms])
    is_word = np.array([bool(form.labels) for form in numbers])
    first, second = (torch.tensor(tagger.score(list(numbers), lines, is_word)) for tagger in (trained, exported))
    agreement = {
        "letters": len(first),
        "same_label": round(float((first.argmax(1) == second.argmax(1)).float().mean()), 5),
        "probability_moved": round(float((first.softmax(1) - second.softmax(1)).abs().sum(1).mean() / 2), 5),
    }
    if not agreement["probability_moved"] <= MOST_DISAGREEMENT:
        raise InputError(f"the export disagrees with the trained network, and was discarded: {agreement}")
    return agreement
