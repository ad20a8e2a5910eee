"""How well the embedded model's confidence foretells its wrong words, under the `spoken` protocol.

python benchmarks/calibration.py [TEST_SET...]
"""

import sys

import numpy as np

from diacritics import annotate
from diacritics.cli.output import print_records
from diacritics.runs.references import References
from diacritics.scoring.spoken import judge

rows = []
for name in sys.argv[1:] or ("sadeed-diac-25", "catt", "data/validation/news.txt"):
    test_set = References.read(name)
    marked, references = annotate(test_set.inputs()), annotate([row.reference for row in test_set.paragraphs])
    pairs = [
        (word.confidence, word.marked, reference.text)
        for ours, theirs in zip(marked, references, strict=True)
        if len(ours.words) == len(theirs.words)
        for word, reference in zip(ours.words, theirs.words, strict=True)
    ]
    confidence, words, wanted = zip(*sorted(pairs), strict=True)
    alignment, is_wrong_letter, _ = judge(words, wanted, marked_only=False)
    is_wrong = np.bincount(alignment.words, is_wrong_letter) > 0
    assert len(is_wrong) == len(words)
    rows.append(
        {
            "test set": name,
            "words": len(words),
            "expected wrong": 100 * (1 - np.mean(confidence)),
            "wrong": 100 * is_wrong.mean(),
            "errors in the least sure 10%": 100 * is_wrong[: len(words) // 10].sum() / is_wrong.sum(),
            "in the least sure 20%": 100 * is_wrong[: len(words) // 5].sum() / is_wrong.sum(),
        }
    )
print_records(rows)
