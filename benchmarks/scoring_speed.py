"""The corrected scorer beside a plain implementation; the bootstrap; a million paragraphs; the audit.

python benchmarks/scoring_speed.py [CORPUS]
"""

import random
import sys
import tempfile
import timeit
from itertools import cycle, islice
from pathlib import Path

from measure import measure

from diacritics import diacritize, score
from diacritics.runs.references import References

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from plain_scorer import plain_score


def best(job: object) -> float:
    return min(timeit.repeat(job, number=1, repeat=5))


test_set, chance = References.read("sadeed-diac-25"), random.Random(0)
references = [row.reference for row in test_set.paragraphs]
intact = diacritize(test_set.inputs())
altered = [" ".join(word for word in text.split() if chance.random() > 0.05) for text in intact]
for name, predictions in (("the embedded model's output", intact), ("the same with 5% of its words dropped", altered)):
    ours = best(lambda given=predictions: score(given, references))
    plain = best(lambda given=predictions: plain_score(given, references))
    print(f"SadeedDiac-25, {name}: {ours:.3f} s; plain {plain:.3f} s; {plain / ours:.1f} times")
print(f"1,000 bootstrap samples: {best(score(intact, references).intervals):.3f} s")

with tempfile.TemporaryDirectory() as folder:
    files = Path(folder, "predictions.txt"), Path(folder, "references.txt")
    for count in (100_000, 1_000_000):
        for file, texts in zip(files, (intact, references), strict=True):
            with file.open("w", encoding="utf-8") as stream:
                stream.writelines(islice(cycle(" ".join(text.split()) + "\n" for text in texts), count))
        run = measure("-m", "diacritics", "score", *files)
        print(f"`diacritics score`, {count:,} paragraphs: {run.seconds:.1f} s, {run.megabytes:.0f} MB")

for corpus in sys.argv[1:]:
    run = measure("-m", "diacritics", "audit", corpus, "sadeed-diac-25")
    print(f"`diacritics audit`: {run.seconds:.1f} s, {run.megabytes:.0f} MB; {run.output.splitlines()[0]}")
