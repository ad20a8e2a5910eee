"""Timing a command in a process of its own. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory
    output: str


def measure(*arguments: object, cores: int = 1, stdin: bytes = b"") -> Measured:
    """Run Python with these arguments, on the first `cores` cores."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    threads = dict.fromkeys(("OMP_NUM_THREADS", "TT_ORT_THREADS"), str(cores))
    with tempfile.NamedTemporaryFile("r") as peak:
        # GNU time reports the command's own peak; `wait4` would count this process's pages too.
        command = [
            "/usr/bin/time",
            "-f%M",
            f"-o{peak.name}",
            "taskset",
            "-c",
            allowed,
            sys.executable,
            *map(str, arguments),
        ]
        start = time.perf_counter()
        output = subprocess.check_output(command, input=stdin, env=os.environ | threads)
        return Measured(time.perf_counter() - start, int(peak.read()) * 1024 / 10**6, output.decode())
