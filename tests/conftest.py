import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from diacritics.data.benchmarks import SAMPLE

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"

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
