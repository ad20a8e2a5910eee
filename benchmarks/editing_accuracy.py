"""What `benchmark` does not build by itself: questions mixed with statements, and the gain of `restore`.

python benchmarks/editing_accuracy.py mix HELD_OUT_FOLDER > mixed.txt
python benchmarks/editing_accuracy.py restore [TEST_SET]
"""

import re
import sys
from pathlib import Path
from random import Random

from diacritics import correct, diacritize, punctuate, restore, score, strip
from diacritics.data.benchmarks import locate, read_references
from diacritics.data.files import read_lines
from diacritics.scoring.punctuation import remove_punctuation
from diacritics.text.letters import WITHOUT_HAMZA

STATEMENTS_PER_QUESTION = 2


def mix(folder: str) -> None:
    """The collections' questions, shuffled among statements of the same collections and of Wikipedia."""
    files = [file for file in sorted(Path(folder).iterdir()) if re.search("tatoeba|tydi|qa-|wikipedia", file.name)]
    sentences = {
        file: [own for line in read_lines(file) for own in re.split(r"(?<=[.؟!]) ", line) if own.endswith(tuple(".؟!"))]
        for file in files
    }
    random, collected = Random(0), [own for file in files if "wikipedia" not in file.name for own in sentences[file]]
    others = [own for file in files if "wikipedia" in file.name for own in sentences[file] if len(own.split()) < 30]
    wanted = (1 + STATEMENTS_PER_QUESTION) * sum(own.endswith("؟") for own in collected)
    collected += random.sample(others, max(wanted - len(collected), 0))
    print(*random.sample(collected, len(collected)), sep="\n\n")


def restore_gain(name: str = "sadeed-diac-25") -> None:
    """On the modern half, typed without hamzas on alef and without punctuation."""
    rows = read_references(locate(name))
    references = [row.reference for row in rows if row.fields.get("filename") != "Fadel_test.txt"]
    clean = strip(references)
    raw = [remove_punctuation(text).translate(WITHOUT_HAMZA) for text in clean]
    outputs = {
        "diacritize, on the raw text": diacritize(raw),
        "punctuate, then diacritize": diacritize(punctuate(raw)),
        "correct, then diacritize": diacritize(correct(raw)),
        "restore": restore(raw),
        "diacritize, on the original text": diacritize(clean),
    }
    for label, predictions in outputs.items():
        # The second pair of figures ignores the spelling of alef, and so shows what the marks alone gain.
        sides = [[text.translate(WITHOUT_HAMZA) for text in side] for side in (predictions, references)]
        figures = [score(*pair).to_dict() for pair in ((predictions, references), sides)]
        print(f"{label}: " + "; ".join("DER {DER_ce:.2f}, WER {WER_ce:.2f}".format(**own) for own in figures))


if __name__ == "__main__":
    command = {"mix": mix, "restore": restore_gain}.get(next(iter(sys.argv[1:]), "")) or sys.exit(__doc__)
    command(*sys.argv[2:])
