"""Sharing the pieces of a text out between threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

_JOB_LENGTHS = 2_000, 16_000  # characters: the least that is worth a thread, and the most that one holds at once
_MOST_THREADS = 4  # each takes memory, and more would mostly wait for Python's lock

Result = TypeVar("Result")


def in_jobs(work: Callable[[list[str]], list[Result]], pieces: list[str], threads: int | None) -> list[Result]:
    """What `work` gives for each piece, in order."""
    threads = threads or min(_usable_cores(), _MOST_THREADS)
    jobs = _share_out(pieces, threads)
    if threads == 1 or len(jobs) == 1:
        return list(chain.from_iterable(map(work, jobs)))
    with ThreadPoolExecutor(threads) as pool:
        return list(chain.from_iterable(pool.map(work, jobs)))


def _share_out(pieces: list[str], threads: int) -> list[list[str]]:
    least, most = _JOB_LENGTHS
    total = sum(map(len, pieces))
    count = threads * -(-total // (threads * most)) or 1
    size = max(total / count, least)
    jobs: list[list[str]] = [[]]
    done = 0
    for piece in pieces:
        if done >= size * len(jobs) and jobs[-1]:
            jobs.append([])
        jobs[-1].append(piece)
        done += len(piece)
    return jobs


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
