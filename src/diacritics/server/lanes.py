"""Sharing the models between requests. Small ones are merged into batches, and large ones have threads of their own."""

import asyncio
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from diacritics.errors import InputError
from diacritics.server.models import Models, Result, Task
from diacritics.server.refusals import Problem, Refusal, failure

_SMALL = _BATCH = 8_000  # characters: a few pages
_COST_OF_A_TEXT = 10  # as characters, so that a long list of empty strings is not small
_SMALL_THREADS, _LARGE_THREADS = 2, 4

Outcome = list[Result] | Refusal


class _Job(NamedTuple):
    task: Task
    texts: list[str]
    size: int
    outcome: asyncio.Future[Outcome]


class Lanes:
    def __init__(self, models: Models, most_waiting: int) -> None:
        self._small = _Lane(models, most_waiting, _SMALL_THREADS)
        self._large = _Lane(models, most_waiting, _LARGE_THREADS)

    def submit(self, task: Task, texts: list[str]) -> asyncio.Future[Outcome]:
        """Cancelling the future drops the work."""
        size = sum(map(len, texts)) + _COST_OF_A_TEXT * len(texts) + sum(map(len, task.lexicon))
        job = _Job(task, texts, size, asyncio.get_running_loop().create_future())
        (self._small if size <= _SMALL else self._large).add(job)
        return job.outcome


class _Lane:
    """Nothing waits for a batch to fill: a batch is what came while the threads were busy."""

    def __init__(self, models: Models, most_waiting: int, threads: int) -> None:
        self._models, self._most_waiting, self._threads = models, most_waiting, threads
        self._pool = ThreadPoolExecutor(threads)
        self._waiting: list[_Job] = []
        self._workers: list[asyncio.Task[None]] = []

    def add(self, job: _Job) -> None:
        if len(self._waiting) >= self._most_waiting:
            self._waiting = [other for other in self._waiting if not other.outcome.cancelled()]
            if len(self._waiting) >= self._most_waiting:
                raise Refusal(Problem.BUSY)
        self._waiting.append(job)
        self._workers = [worker for worker in self._workers if not worker.done()]
        if len(self._workers) < self._threads:
            self._workers.append(asyncio.create_task(self._work()))

    async def _work(self) -> None:
        while batch := self._take_batch():
            outcomes = await asyncio.wrap_future(self._pool.submit(self._run, batch))
            for job, outcome in zip(batch, outcomes, strict=True):
                if not job.outcome.cancelled():
                    job.outcome.set_result(outcome)

    def _take_batch(self) -> list[_Job]:
        """The oldest job, and as many with the same task as fit."""
        batch: list[_Job] = []
        waiting, self._waiting, size = self._waiting, [], 0
        for job in waiting:
            if job.outcome.cancelled():
                continue
            if not batch or (size + job.size <= _BATCH and job.task == batch[0].task):
                batch.append(job)
                size += job.size
            else:
                self._waiting.append(job)
        return batch

    def _run(self, batch: list[_Job]) -> list[Outcome]:
        def is_wanted() -> bool:
            return not all(job.outcome.cancelled() for job in batch)

        try:
            results = iter(self._models.run(batch[0].task, [text for job in batch for text in job.texts], is_wanted))
        except CancelledError:
            return [[] for _ in batch]
        except Refusal as refusal:
            return [refusal] * len(batch)
        except Exception as error:
            if len(batch) > 1:  # one request's fault must not fail, or be told to, the others
                return [self._run([job])[0] for job in batch]
            return [Refusal(Problem.INVALID_REQUEST, str(error)) if isinstance(error, InputError) else failure(error)]
        return [list(islice(results, len(job.texts))) for job in batch]
