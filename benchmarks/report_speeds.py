"""Time the systems of the committed report in one way, and write Reports/speeds.csv. Run it on an idle machine.

    python benchmarks/report_speeds.py TEXT HARDWARE

TEXT is a file of Arabic paragraphs, and HARDWARE describes one core of this machine. A model that is not in outputs/ is
left out. Each figure is the median of three new processes, on one core, after the model has loaded.
"""

import sys
from pathlib import Path
from statistics import median

from diacritize_speed import ALL, EACH, ROUNDS, TIMED, WORDS, paragraphs
from measure import measure

from diacritics.data.writing import write_table
from diacritics.report.speeds import COLUMNS

FEW_WORDS = 2000  # for the systems that need torch
USES = {ALL: "one call with a list", EACH: "a call for each paragraph"}
OURS = "import diacritics, functools; diacritize = functools.partial(diacritics.diacritize, **{!r})"
PEER = "from text2tashkeel import Diacritizer; diacritize = Diacritizer({!r}).diacritize"
TINY = "outputs/small-language-model/final"
IN_OUTPUTS = {
    "large": {"model": "outputs/large"},
    "tiny-lm-locked": {"model": TINY, "decoding": "locked"},
    "tiny-lm-free": {"model": TINY, "decoding": "free"},
}
JOBS = [
    ("embedded", OURS.format({}), ALL, WORDS),
    ("embedded", OURS.format({}), EACH, WORDS),
    ("peer-fast", PEER.format("rawi-v2-int8"), EACH, WORDS),
    ("peer-accurate", PEER.format("rawi-ensemble"), EACH, WORDS),
    *((name, OURS.format(how), ALL, FEW_WORDS) for name, how in IN_OUTPUTS.items() if Path(how["model"]).is_dir()),
]


def time_all(path: Path, hardware: str) -> list[list[object]]:
    rows: list[list[object]] = []
    for system, setup, call, most_words in JOBS:
        text = "\n".join(paragraphs(path, most_words))
        words, code = len(text.split()), TIMED.format(setup, call)
        seconds = median(float(measure("-c", code, stdin=text.encode()).output) for _ in range(ROUNDS))
        speed, source = float(f"{words / seconds:.3g}"), "benchmarks/report_speeds.py"
        rows.append([system, speed, USES[call], f"{words:,} words of {path.name}", hardware, source])
        print(*rows[-1][:3], sep=", ")
    return rows


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_table(Path("Reports", "speeds.csv"), COLUMNS, time_all(Path(sys.argv[1]), sys.argv[2]))
