"""Score the embedded model on every named test set, under the corrected protocol and under the set's own.

python benchmarks/accuracy.py
"""

from diacritics import diacritize
from diacritics.cli.output import print_records
from diacritics.runs.grading import grade
from diacritics.runs.references import References

PROTOCOLS = {
    "sadeed-diac-25": ("corrected", "sadeed"),
    "fadel-test": ("corrected", "fadel", "fadel-marked-only"),
    "catt": ("spoken", "catt"),
    "wikinews-2014": ("spoken",),
}

rows = []
for name, protocols in PROTOCOLS.items():
    for protocol in protocols:
        references = References.read(name, protocol)
        answers = zip(references.paragraphs, diacritize(references.inputs()), strict=True)
        for row in grade([row._replace(prediction=text) for row, text in answers], protocol).to_rows():
            row.pop("not_fully_marked", None)
            rows.append({"test set": name, "protocol": protocol, **row})
print_records(rows)
