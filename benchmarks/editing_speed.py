"""`punctuate` and `correct` beside `diacritize`, and beside a pretrained punctuator.

    python benchmarks/editing_speed.py TEXT [PRETRAINED_PUNCTUATOR]

TEXT is a file of Arabic paragraphs, which lose their punctuation and their hamzas on alef. Every timing is a new
process on one core.
"""

import sys
from pathlib import Path
from statistics import median

from diacritize_speed import ROUNDS, TIMED, WORDS, paragraphs
from measure import measure

from diacritics.scoring.punctuation import remove_punctuation
from diacritics.text.letters import WITHOUT_HAMZA

JOBS = ("diacritize", "punctuate", "correct", "restore")
CALLS = {"one call": "diacritize(lines)", "a call a paragraph": "for line in lines: diacritize(line)"}


def raw_text(path: Path, words: int) -> tuple[bytes, int]:
    text = "\n".join(remove_punctuation(line).translate(WITHOUT_HAMZA) for line in paragraphs(path, words))
    return text.encode(), len(text.split())


def seconds_of(set_up: str, call: str, text: bytes) -> float:
    return float(measure("-c", TIMED.format(set_up, call), stdin=text).output)


def main(path: Path, pretrained: str | None = None) -> None:
    text, words = raw_text(path, WORDS)
    for job in JOBS:
        set_up = f"from diacritics import {job} as diacritize"
        for name, call in CALLS.items():
            print(
                f"{job}, {name}: {words / median(seconds_of(set_up, call, text) for _ in range(ROUNDS)):,.0f} words/s"
            )
        first, whole = measure("-m", "diacritics", job, "ذهب الطالب"), measure("-m", "diacritics", job, stdin=text)
        print(f"{job}, the command: {words / whole.seconds:,.0f} words/s; first result {first.seconds:.2f} s")
    for scale in (1, 10):
        run = measure("-m", "diacritics", "restore", stdin=text.replace(b"\n", b" ") * scale)
        print(f"restore, one line of {words * scale:,} words: {run.seconds:.1f} s, {run.megabytes:.0f} MB")
    if pretrained:
        text, words = raw_text(path, WORDS // 10)
        set_up = f"import diacritics; diacritize = lambda text: diacritics.punctuate(text, model={pretrained!r})"
        print(f"{pretrained}, one call: {words / seconds_of(set_up, CALLS['one call'], text):,.0f} words/s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:]) if sys.argv[1:] else sys.exit(__doc__)
