"""The embedded model beside the fastest diacritiser on PyPI: speed, start-up and memory.

    pip install text2tashkeel==0.1.0
    python benchmarks/diacritize_speed.py TEXT...

Each TEXT is a file of Arabic paragraphs. Every timing is a new process that has not seen the text.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from measure import measure

from diacritics import strip
from diacritics.data.files import read_lines

WORDS, ROUNDS = 40_000, 3
SYSTEMS = {
    "ours": "from diacritics import diacritize",
    "peer": "from text2tashkeel import Diacritizer; diacritize = Diacritizer('rawi-v2-int8').diacritize",
}
TIMED = """
import sys, time
{}
lines = sys.stdin.read().splitlines()
diacritize("نص")
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
EACH, ALL = "for line in lines: diacritize(line)", "diacritize(lines)"
PEER_FILTER = SYSTEMS["peer"] + "\nimport sys\nfor line in sys.stdin: print(diacritize(line.rstrip()))"


def paragraphs(path: Path, words: int) -> list[str]:
    lines = []
    for line in filter(str.strip, read_lines(path)):
        lines.append(strip(line))
        if (words := words - len(line.split())) <= 0:
            break
    return lines


def compare(path: Path) -> None:
    lines = paragraphs(path, WORDS)
    text, words = "\n".join(lines).encode(), sum(len(line.split()) for line in lines)

    def timed(system: str, call: str, cores: int = 1) -> float:
        return float(measure("-c", TIMED.format(SYSTEMS[system], call), cores=cores, stdin=text).output)

    jobs = {
        "peer, a call a paragraph": lambda: timed("peer", EACH),
        "ours, a call a paragraph": lambda: timed("ours", EACH),
        "ours, one call": lambda: timed("ours", ALL),
        "ours, one call, two cores": lambda: timed("ours", ALL, 2),
        "peer, as a filter, with start-up": lambda: measure("-c", PEER_FILTER, stdin=text).seconds,
        "ours, the command, with start-up": lambda: measure("-m", "diacritics", "diacritize", stdin=text).seconds,
    }
    rounds = [[job() for job in jobs.values()] for _ in range(ROUNDS)]
    print(f"{path.name}: {words} words in {len(lines)} paragraphs")
    for name, seconds in zip(jobs, zip(*rounds, strict=True), strict=True):
        print(f"  {name}: {words / median(seconds):,.0f} words/s")


def features(path: Path) -> None:
    """What each option costs, through the command, with start-up."""
    lines = paragraphs(path, WORDS)
    words, text = sum(len(line.split()) for line in lines), "\n\n".join(lines)
    page = "".join(f"<p><b>{line.replace(' ', '</b> ', 1)}</p>" for line in lines)
    vocabulary = Path(__file__).parents[1] / "data" / "labelled" / "vocabulary.txt"
    for options, source in (
        (["--style", "pausal"], text),
        (["--style", "hints"], text),
        (["--json"], text),
        (["--lexicon", vocabulary], text),
        (["--format", "markdown"], text),
        (["--format", "html"], page),
    ):
        seconds = measure("-m", "diacritics", "diacritize", *options, stdin=source.encode()).seconds
        print(f"  {' '.join(map(str, options))}: {words / seconds:,.0f} words/s")


def start_up() -> None:
    commands = {name: ("-c", f"{code}; diacritize('ذهب الطالب')") for name, code in SYSTEMS.items()}
    for name, command in (commands | {"our command": ("-m", "diacritics", "diacritize", "ذهب الطالب")}).items():
        runs = [measure(*command) for _ in range(5)]
        print(f"first result, {name}: {median(run.seconds for run in runs):.2f} s, {runs[0].megabytes:.0f} MB")


def large_inputs(path: Path) -> None:
    lines = paragraphs(path, 10**7)
    with tempfile.TemporaryDirectory() as folder:
        line, file, output = (Path(folder, name) for name in ("line.txt", "file.txt", "output.txt"))
        line.write_text(" ".join(islice(cycle(" ".join(lines[:50_000]).split()), 200_000)), "utf-8")
        with file.open("wb") as stream:
            for paragraph in cycle(lines):
                if stream.write(f"{paragraph}\n".encode()) and stream.tell() > 10**8:
                    break
        for name, source in (("a line of 200,000 words", line), ("a file of 100 MB", file)):
            run = measure("-m", "diacritics", "diacritize", source, "-o", output, cores=2)
            print(f"{name}, two cores: {run.seconds:.1f} s, {run.megabytes:.0f} MB")


if __name__ == "__main__":
    texts = [Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__)
    start_up()
    for text in texts:
        compare(text)
    features(texts[0])
    large_inputs(texts[0])
