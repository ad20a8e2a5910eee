"""Set up a private environment in `.venv`, then run the demo or the tests. Needs only Python 3.11 or later.

python3 run.py demo
python3 run.py test [pytest's arguments]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What each job installs, and what it runs.
JOBS = {
    "demo": (["-e", "."], ["diacritics", "benchmark", "sample", "--show", "6"]),
    "test": (["-r", "Requirements.txt", "-e", ".[dev]"], ["pytest"]),
}


def install(job: str) -> None:
    """Install the job's packages, unless that was done since their lists last changed."""
    lists = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "Requirements.txt"))
    stamp = ENVIRONMENT / f"{job}-{hashlib.sha256(lists + bytes(ROOT)).hexdigest()[:12]}.installed"
    if stamp.exists():
        return
    print(f"Installing what `{job}` needs into {ENVIRONMENT}", file=sys.stderr)
    if not PYTHON.with_name("pip.exe" if os.name == "nt" else "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, *JOBS[job][0]], cwd=ROOT):
        sys.exit("The installation failed: see pip's messages above.")
    stamp.touch()


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything has checked the version)
        sys.exit("diacritics needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    install(sys.argv[1])
    return subprocess.call([str(PYTHON), "-m", *JOBS[sys.argv[1]][1], *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
