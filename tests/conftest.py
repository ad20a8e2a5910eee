import csv
import os
import random
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from diacritics import strip
from diacritics.data.benchmarks import SAMPLE
from diacritics.data.writing import write_table

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"

os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))  # downloaded models outlive a test

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """No test writes into the checkout or the user's cache, and an accidental download fails."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.setenv("DIACRITICS_DATA", str(SHARED / "benchmarks"))


@pytest.fixture
def shared():
    if not (SHARED / "benchmarks").is_dir():
        pytest.skip("needs the benchmarks and scorer cases in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def sentences():
    with SAMPLE.open(encoding="utf-8") as file:
        return [row["reference"] for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def cli():
    """Run the real command. Returns its output or, with `fails`, its message."""

    def run(*arguments, stdin=b"", fails=False):
        command = [sys.executable, "-m", "diacritics", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, check=False)
        message = done.stderr.decode()
        assert "Traceback" not in message, message
        assert bool(done.returncode) == fails, message
        return message if fails else done.stdout.decode()

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else "".join(line + "\n" for line in content)
        path.write_bytes(text.encode(encoding))
        return path

    return write_file


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, sentences):
    """The folder of a random model: bert, gemma, gemma-wrapper, qwen or qwen-wrapper."""
    from tiny_models import make_model, make_tokenizer

    tokenizer = make_tokenizer([*sentences, *map(strip, sentences)])

    @cache
    def folder_of(kind):
        folder = tmp_path_factory.mktemp("models") / f"tiny-{kind}"
        make_model(kind, len(tokenizer)).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return folder_of


@pytest.fixture(scope="session")
def pretrained():
    """A real model's Hub id, once it is in the cache."""
    from huggingface_hub import snapshot_download

    def fetch(name):
        try:
            snapshot_download(name, allow_patterns=["*.json", "model.safetensors", "*.model", "*.txt"])
        except Exception as error:
            pytest.skip(f"needs {name} from the Hub: {error}")
        return name

    return fetch


@pytest.fixture
def study_data(tmp_path, monkeypatch):
    """Our sample in place of SadeedDiac-25, under its file name and columns."""
    with SAMPLE.open(encoding="utf-8") as file:
        rows = [["Fadel_test.txt" if r["domain"] == "story" else "news", r["reference"]] for r in csv.DictReader(file)]
    write_table(tmp_path / "data" / "sadeed-diac-25.csv", ["filename", "cleaned_sentence"], sorted(rows * 2))
    monkeypatch.setenv("DIACRITICS_DATA", str(tmp_path / "data"))


@pytest.fixture
def variables(monkeypatch, write, sentences, tiny, study_data):
    """Set the variables of a fine-tuning run that takes seconds, with any changes."""
    words, chance = " ".join(sentences).split(), random.Random(0)
    data = write("marked.txt", [" ".join(chance.sample(words, chance.randint(2, 9))) for _ in range(60)])

    def set_variables(**changes):
        usual = {"MODEL_ID": tiny("gemma"), "TRAIN_DATA": data, "EFFECTIVE_BATCH": 8, "MAX_STEPS": 2, "BATCH": 2}
        usual |= {"BENCHMARK_SIZE": 4, "TRAIN_EVAL_SAMPLE": 2, "MAX_NEW_TOKENS": 6, "PROMPT": "tashkeel"}
        for name, value in (usual | changes).items():
            monkeypatch.setenv(f"DIAC_{name}", str(value))

    return set_variables


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
