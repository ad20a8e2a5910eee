"""Run text2tashkeel's fastest and most accurate models over SadeedDiac-25, into run folders under outputs/.

pip install text2tashkeel==0.1.0
python scripts/peer_runs.py
"""

import time
from importlib.metadata import version
from pathlib import Path

from text2tashkeel import Diacritizer

from diacritics.runs.benchmark import Outcome
from diacritics.runs.folder import check_free, write_run
from diacritics.runs.grading import grade
from diacritics.runs.references import References

test_set = References.read("sadeed-diac-25")
inputs = test_set.inputs()
for model in ("rawi-v2-int8", "rawi-ensemble"):
    folder, label = Path("outputs", f"peer-{model}"), f"text2tashkeel {version('text2tashkeel')} {model}"
    settings = {"benchmark": test_set.name, "model": label, "protocol": test_set.protocol}
    check_free(folder, settings)
    diacritize, start = Diacritizer(model).diacritize, time.perf_counter()
    paragraphs = [
        row._replace(prediction=diacritize(text)) for row, text in zip(test_set.paragraphs, inputs, strict=True)
    ]
    seconds = round(time.perf_counter() - start, 2)
    outcome = Outcome(paragraphs, [False] * len(paragraphs), grade(paragraphs, test_set.protocol))
    description = {"settings": settings, "seconds": seconds, "cut_off": 0, "scores": outcome.grades.to_dict()}
    write_run(folder, description, inputs, paragraphs, outcome.summary(label, "peer", test_set.name))
    print(folder, outcome.grades.pooled)
