"""How requests share the models: batches, overload and failures."""

import threading
from concurrent.futures import ThreadPoolExecutor

from diacritics import diacritize, strip
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.server.models import Models
from diacritics.tagger.tagger import embedded_tagger
from diacritics.tasks.answers import Answer, Asker
from diacritics.tasks.diacritics import Diacritizer
from server.running import HOLD, LARGE, TEXT, serving, wait_until


def test_waiting_requests_share_calls_and_keep_their_own_answers(client, gate, sentences):
    asked = [(strip(sentences[n % 8])[: 20 + n], "light" if n % 2 else "full") for n in range(64)]
    with ThreadPoolExecutor(66) as threads:
        gate.occupy(client, threads)
        replies = [threads.submit(client.post, text, style=style) for text, style in asked]
        wait_until(lambda: len(gate.jobs) == 66)
        gate.opened.set()
    assert [reply.result().json["output"] for reply in replies] == [diacritize(t, style=s) for t, s in asked]
    assert list(map(len, gate.calls)) == [1, 1, 32, 32]


def test_a_large_request_holds_up_neither_small_nor_other_large_ones(client, gate):
    with ThreadPoolExecutor() as threads:
        held = threads.submit(client.post, HOLD + LARGE)
        wait_until(lambda: gate.calls)
        assert [client.post(text).status for text in (TEXT, TEXT + LARGE)] == [200, 200] and not held.done()
        gate.opened.set()
    assert held.result().status == 200


def test_overload_is_refused_and_a_client_that_leaves_frees_its_place(models, gate):
    with serving(models, waiting=1) as client, ThreadPoolExecutor() as threads:
        gate.occupy(client, threads)
        with client.begin_post("abandoned"):
            wait_until(lambda: len(gate.jobs) == 3)
            reply = client.post(TEXT)
            assert (reply.status, reply.code, reply.headers["Retry-After"]) == (503, "busy", "1")
        wait_until(gate.jobs[2].cancelled)
        later = threads.submit(client.post, TEXT)
        wait_until(lambda: len(gate.jobs) == 4)
        gate.opened.set()
        assert later.result().status == 200 and ["abandoned"] not in gate.calls


def test_large_bodies_have_limited_room_and_small_ones_always_fit(models, gate):
    large = HOLD + " " * 99_900
    with serving(models, megabytes=0.1) as client, ThreadPoolExecutor(5) as threads:
        held = [threads.submit(client.post, large) for _ in range(5)]
        wait_until(lambda: len(gate.jobs) == 5)
        assert (client.post(large).code, client.post(TEXT * 20).status) == ("busy", 200)
        gate.opened.set()
        assert [reply.result().status for reply in held] == [200] * 5 and client.post(large).status == 200


def test_a_failure_reaches_only_its_own_request_and_no_text_reaches_the_log(client, gate, monkeypatch, caplog):
    mark = Diacritizer.mark_texts
    monkeypatch.setattr(
        Diacritizer,
        "mark_texts",
        lambda own, texts, options: {}[texts[0]] if TEXT in texts else mark(own, texts, options),
    )
    with ThreadPoolExecutor(4) as threads:
        gate.occupy(client, threads)
        failing, other = (threads.submit(client.post, text) for text in (TEXT, "كتب"))
        wait_until(lambda: len(gate.jobs) == 4)
        gate.opened.set()
    assert (failing.result().code, other.result().status) == ("internal_error", 200)
    assert "KeyError" in caplog.text and TEXT not in caplog.text + failing.result().json["detail"]


def test_a_generative_model_runs_on_one_thread_in_turns_and_stops_for_a_client_that_left(gate, monkeypatch, caplog):
    asked, threads_used = [], set()

    def rewrite(texts):
        threads_used.add(threading.current_thread())
        asked.append(texts)
        if "سر" in texts:
            raise InputError(f"the endpoint answered 500: {texts}")
        assert "كتب" not in texts or gate.opened.wait(60)
        return list(map(Answer, diacritize(texts)))

    advised = Diacritizer(embedded_tagger(), Asker(rewrite, 16))
    monkeypatch.setattr("diacritics.server.models.load_diacritizer", lambda _: advised)
    models = Models(ModelChoice("a-generative-model"))
    asked.clear()
    threads_used.clear()
    with serving(models) as client, ThreadPoolExecutor() as threads:
        with client.begin_post(f"كتب{LARGE}\n" * 5):
            wait_until(lambda: asked)
            small = threads.submit(client.post, TEXT)
            wait_until(lambda: len(gate.jobs) == 2)
        wait_until(gate.jobs[0].cancelled)
        gate.opened.set()
        assert small.result().json["output"] == diacritize(TEXT)
        reply = client.post("سر")
    assert asked == [["كتب"], [TEXT], ["سر"]] and len(threads_used) == 1
    assert (reply.status, reply.code) == (502, "model_failed") and "سر" not in caplog.text + reply.json["detail"]


def test_a_pretrained_model_answers_several_clients(tiny):
    model, texts = str(tiny("gemma")), ["كتب", "ذهب الولد", "في البيت"]
    with serving(Models(ModelChoice(model))) as client, ThreadPoolExecutor() as threads:
        outputs = [reply.json["output"] for reply in threads.map(client.post, texts)]
    assert outputs == diacritize(texts, model=model) != diacritize(texts)
