"""Endpoints: a real OpenAI-compatible server, and a small local one that misbehaves on request."""

import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import urllib3

from diacritics import diacritize, strip
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.systems import blueprint_of

KEY = "sk-test-0123456789"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = body.get("prompt") or body["messages"][-1]["content"]
        with server.lock:
            server.seen.append((time.monotonic(), self.path, self.headers["Authorization"], text))
            server.busy += 1
            server.most_busy, fault = max(server.most_busy, server.busy), server.fault(len(server.seen), text)
        time.sleep(0.02)
        with server.lock:
            server.busy -= 1
        marked = "تَفَضَّلْ: " + text.replace("كتب", "كُتُبُ")
        choice = {"message": {"content": marked}, "text": marked, "finish_reason": "stop"}
        self.reply(*fault or (200, {"choices": [choice]}))

    def reply(self, status, content, headers=()):
        encoded = json.dumps(content).encode()
        self.send_response(status)
        for header in (*headers, ("Content-Length", len(encoded))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("DIACRITICS_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.models, served.seen, served.fault = ["org/only"], [], lambda *_: None
        served.lock, served.busy, served.most_busy = threading.Lock(), 0, 0
        served.url = f"http://127.0.0.1:{served.server_port}/v1"
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def test_a_real_server_answers_as_the_model_does_here(tiny, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    model, asked = str(tiny("qwen")), ["ذهب الولد", "كتب الطالب الدرس"]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command) as process:
        try:
            patience = urllib3.Retry(total=240, backoff_factor=0.1, backoff_max=0.5)
            urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=patience)
            there, here = (
                blueprint_of(ModelChoice(name, max_new_tokens=4)).load().answer(asked)
                for name in (f"http://127.0.0.1:{port}/v1#{model}", model)
            )
        finally:
            process.kill()
    assert [answer.is_cut_off for answer in there] == [True, True]
    assert [ours.text.startswith(theirs.text) for ours, theirs in zip(here, there, strict=True)] == [True, True]
    assert any(answer.text for answer in there)


def test_an_answer_is_repaired(server):
    assert diacritize("كتب الولد", model=server.url).startswith("كُتُبُ الْوَلَد")
    assert server.seen[0][1:] == ("/v1/chat/completions", f"Bearer {KEY}", "كتب الولد")


def test_a_plain_prompt_goes_to_the_completions_route(server, cli):
    assert strip(cli("diacritize", "كتب", "--model", server.url + "/chat/completions", "--prompt", "bare")) == "كتب\n"
    assert server.seen[0][1] == "/v1/completions"


def test_requests_are_bounded_and_the_key_is_never_stored(server, cli):
    printed = cli(
        "benchmark", "sample", "--model", f"{server.url}?api-version=1#org/only", "--batch-size", 3, "-o", "run"
    )
    assert 1 < server.most_busy <= 3
    assert "only, repaired" in printed
    assert KEY not in printed + "".join(file.read_text("utf-8") for file in Path("run").rglob("*.*"))


def test_a_retry_waits_as_long_as_the_server_asks(server):
    server.fault = lambda count, _: {1: (429, {}, [("Retry-After", "1")]), 2: (503, {}, [("Retry-After", "0.9")])}.get(
        count
    )
    assert diacritize("كتب", model=server.url) == "كُتُبُ"
    assert server.seen[2][0] - server.seen[0][0] >= 2


def test_a_refused_key_stops_the_run_at_once_and_it_resumes(server, cli, sentences):
    server.fault = lambda count, _: (401, {"error": f"wrong key {KEY}"}) if count > 4 else None
    arguments = "benchmark", "sample", "--model", server.url, "--batch-size", 1, "-o", "run"
    message = cli(*arguments, fails=True)
    assert "401" in message and "DIACRITICS_API_KEY" in message and KEY not in message
    assert len(server.seen) == 5
    server.fault = lambda *_: None
    cli(*arguments)
    assert len(server.seen) == len(sentences) + 1


def test_one_refused_text_costs_no_other_a_second_request(server, cli, sentences):
    refused = strip(sentences[2])
    server.fault = lambda _, text: (400, {"error": "too long"}) if text == refused else None
    assert "1 rows failed" in cli("benchmark", "sample", "--model", server.url, "-o", "run", fails=True)
    assert sum(text != refused for *_, text in server.seen) == len(sentences) - 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [((307, {}, [("Location", "/elsewhere")]), "answered 307"), ((200, {"choices": []}), "no answer in it")],
)
def test_a_redirect_or_a_strange_reply_is_an_error(server, fault, message):
    server.fault = lambda *_: fault
    with pytest.raises(InputError, match=message):
        diacritize("كتب", model=server.url)
    assert len(server.seen) == 1


def test_a_refused_passage_is_left_to_the_tagger_but_refusing_all_is_an_error(server):
    server.fault = lambda _, text: (400, {"error": "filtered"}) if "ذهب" in text else None
    with pytest.raises(InputError, match="filtered"):
        diacritize("ذهب الولد", model=server.url)
    assert diacritize(["كتب", "ذهب الولد"], model=server.url) == ["كُتُبُ", diacritize("ذهب الولد")]


def test_threads_may_ask_for_the_same_text(server):
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(partial(diacritize, model=server.url), ["كتب"] * 16)) == {"كُتُبُ"}


def test_a_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", f"me:pw@127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "")
    assert diacritize("كتب", model=server.url + "#proxied") == "كُتُبُ"
    assert server.seen[0][1] == server.url + "/chat/completions"


def test_bad_choices_are_refused(server):
    server.models = ["one", "two"]
    for options, message in [
        ({"model": server.url}, "#NAME; it offers one, two"),
        ({"model": server.url.replace("//", "//me:secret@")}, r"^an endpoint is http"),
        ({"model": server.url + "?api_key=secret"}, r"^an endpoint is http"),
        ({"model": server.url + "#one", "decoding": "locked"}, "cannot be locked"),
    ]:
        with pytest.raises(InputError, match=message):
            diacritize("كتب", **options)
