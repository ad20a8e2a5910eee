"""One set of models and one server, for each file of the server's tests."""

import threading
from types import SimpleNamespace

import pytest

from diacritics.hub.catalogue import ModelChoice
from diacritics.server.lanes import Lanes
from diacritics.server.models import Models
from server.running import HOLD, serving, wait_until


@pytest.fixture(scope="module")
def models():
    return Models(ModelChoice())


@pytest.fixture(scope="module")
def client(models):
    with serving(models) as client:
        yield client


@pytest.fixture
def gate(models, monkeypatch):
    """Records the jobs that are queued and the calls of the real models, and holds back a text that has HOLD."""
    gate, run, submit = SimpleNamespace(opened=threading.Event(), calls=[], jobs=[]), models.run, Lanes.submit

    def held(task, texts, is_wanted):
        gate.calls.append(texts)
        assert HOLD not in "".join(texts) or gate.opened.wait(60)
        return run(task, texts, is_wanted)

    def occupy(client, threads):
        """Take up both threads of the small requests."""
        for number in (1, 2):
            threads.submit(client.post, HOLD)
            wait_until(lambda: len(gate.calls) == number)  # noqa: B023

    monkeypatch.setattr(models, "run", held)
    monkeypatch.setattr(Lanes, "submit", lambda *arguments: (job := submit(*arguments), gate.jobs.append(job))[0])
    gate.occupy = occupy
    yield gate
    gate.opened.set()
