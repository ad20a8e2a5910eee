"""The server, over real sockets. Most tests run it in a thread, with small limits."""

import gzip
import json
import os
import re
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
from conftest import ROOT

import diacritics
from diacritics import annotate, api, diacritize, strip
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.server import messages
from diacritics.server.access import Access
from diacritics.server.app import create_app
from diacritics.server.lanes import Lanes
from diacritics.server.limits import MOST_ANNOTATED, MOST_TEXTS, Limits
from diacritics.server.listening import create_server, listen, reserving
from diacritics.server.models import Models, Result
from diacritics.tagger.tagger import embedded_tagger
from diacritics.tasks.answers import Answer, Asker
from diacritics.tasks.diacritics import Diacritizer

TEXT, TOKEN = "ذهب الطالب إلى المدرسة", "a-secret-of-the-tests"
HOLD, LARGE = "hold", " " * 10_000  # a text that waits at the gate; padding that makes a request large
BEARER, HEAD = {"Authorization": f"Bearer {TOKEN}"}, b"POST /v1/diacritize HTTP/1.1\r\nHost: localhost\r\n"


class Client:
    def __init__(self, port):
        self.port = port

    def send(self, body, path="/v1/diacritize", headers=(), method="POST"):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, dict(headers))
            reply = connection.getresponse()
            content = json.loads(reply.read())
        return SimpleNamespace(status=reply.status, headers=reply.headers, json=content, code=content.get("code"))

    def post(self, text, route="diacritize", headers=(), **options):
        return self.send(json.dumps({"text": text, **options}, ensure_ascii=False).encode(), f"/v1/{route}", headers)

    def get(self, path):
        return self.send(None, path, method="GET")

    def begin(self, start):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(start)
        return connection

    def begin_post(self, text):
        body = json.dumps({"text": text}).encode()
        return self.begin(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body)


@contextmanager
def running(app, limits):
    with reserving("127.0.0.1", 0, Access()) as listener:
        server, client = create_server(app, limits), Client(int(listen(listener).rpartition(":")[2]))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


def serving(models, access=None, **limits):
    return running(create_app(models, access or Access(), Limits(**limits)), Limits(**limits))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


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


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TEXT, {}),
        ("", {}),
        ([], {}),
        ([TEXT, "", 'a "b"\0 😀\r\nكُتب الدرس\n'], {"lexicon": None}),
        ("كُتب الدرس.", {"replace": True, "style": "pausal"}),
        (TEXT, {"lexicon": ["ذَهَبُ"]}),
        ([f"<p title='{TEXT}'>{TEXT}</p>", "<code>كتب</code>"], {"format": "html"}),
    ],
)
def test_the_answer_is_the_librarys(client, text, options):
    assert client.post(text, **options).json == {"output": diacritize(text, **options)}


def test_words_are_the_librarys_however_a_text_is_sliced(client):
    text = f"😀 {TEXT}\r\n" + (TEXT + " " * 977) * 70 + f"\n{TEXT}"
    expected = [one.to_dict() for one in annotate([text, "", TEXT])]
    reply = client.post([text, "", TEXT], words=True).json
    assert reply == {name: [one[name] for one in expected] for name in ("output", "words")}
    assert client.post(TEXT, words=True).json["words"] == expected[2]["words"]
    assert client.post(text).json["output"] == expected[0]["output"]
    assert messages.Word.model_fields.keys() == expected[2]["words"][0].keys()


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("punctuate", {}),
        ("punctuate", {"format": "html"}),
        ("correct", {"confidence": 1}),
        ("correct", {"format": "markdown"}),
        ("restore", {"confidence": 0.6, "style": "light"}),
        ("restore", {"format": "html"}),
    ],
)
def test_the_other_routes_answer_as_the_library_does(client, route, options):
    text = "ذهب احمد الى المدرسه ثم عاد الى البيت هل رايته <code>الى المدرسه</code>"
    for given in (text, [text, "", TEXT]):
        assert client.post(given, route, **options).json == {"output": getattr(diacritics, route)(given, **options)}


def test_edits_are_the_librarys(client):
    text = "ذهب احمد الى المدرسه"
    edits = [edit._asdict() for edit in api.find_edits(text)]
    assert edits and messages.Edit.model_fields.keys() == edits[0].keys()
    assert client.post(text, "correct", edits=True).json == {"output": api.correct(text), "edits": edits}
    assert client.post(["", text], "correct", edits=True).json["edits"] == [[], edits]


def test_bodies_as_clients_really_send_them(client):
    body = json.dumps({"text": TEXT}).encode()
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    for reply in (client.send(b"\xef\xbb\xbf" + body), client.send(iter([body[:9], body[9:]]), headers=as_curl)):
        assert reply.json == {"output": diacritize(TEXT)}
    assert client.post(",[{" * 2 * MOST_TEXTS, words=True, format="html").status == 422  # commas in a string are text


BAD_BODIES = {
    "invalid_json": [
        *(b"", b"{", b'{"text": "a"} b', b'{"text": "\xff"}', b'{"text": "\\ud800"}', b'{"text": "\xed\xa0\x80"}'),
        *(b'{"\\udc00": 1}', b"[" * 50_000, '{"text": ""}'.encode("utf-16"), gzip.compress(b'{"text": ""}')),
    ],
    "invalid_request": [
        *(b"null", b"[]", b'"a"', b"{}", b'{"text": null}', b'{"text": 1}', b'{"text": ["a", ["b"]]}'),
        *(b'{"text": "", %b}' % option for option in (b'"style": "x"', b'"replace": "no"', b'"format": "docx"')),
        *(b'{"text": "", %b}' % option for option in (b'"model": "x"', b'"threads": 2', b'"lexicon": "names.txt"')),
        b'{"text": "", "words": true, "format": "html"}',
        '{"text": "", "lexicon": ["كتب"]}'.encode(),
    ],
    "too_large": [
        json.dumps({"text": [""] * (MOST_TEXTS + 1)}).encode(),
        b'{"text": [%b[]]}' % (b"[]," * 3 * MOST_TEXTS),
        json.dumps({"text": " " * (MOST_ANNOTATED + 1), "words": True}).encode(),
    ],
}


@pytest.mark.parametrize(("code", "status"), [("invalid_json", 400), ("invalid_request", 422), ("too_large", 413)])
def test_a_bad_body_gets_a_code(client, code, status):
    for body in BAD_BODIES[code]:
        reply = client.send(body)
        assert (reply.status, reply.code) == (status, code), body[:50]
        assert 0 < len(reply.json["detail"]) < 200


def test_each_route_takes_only_its_own_options(client):
    for route, options in [("punctuate", {"style": "full"}), ("restore", {"words": True})]:
        assert "no option" in client.post(TEXT, route, **options).json["detail"]
    for confidence in (0.4, 1.1, float("nan"), "0.9", True):
        assert client.post(TEXT, "correct", confidence=confidence).code == "invalid_request"
    assert client.post(TEXT, "translate").code == "not_found"
    assert (reply := client.get("/v1/diacritize")).code == "method_not_allowed" and reply.headers["Allow"] == "POST"


def test_the_size_limit_counts_what_is_read(models):
    with serving(models, megabytes=0.001) as client:
        fitting = b'{"text": "%b"}' % (b" " * 988)
        assert [client.send(body).status for body in (fitting, iter([fitting]))] == [200, 200]
        assert [client.send(body).code for body in (fitting + b" ", iter([fitting, b" "]))] == ["too_large"] * 2
        assert client.send(b" " * 10**7, headers={"Connection": "close"}).code == "too_large"  # as urllib sends it
        with client.begin(HEAD + b"Content-Length: 1001\r\n\r\n") as connection:
            assert b" 413 " in connection.recv(99)


def test_the_token_is_checked_before_the_body_is_read(models):
    with serving(models, Access(TOKEN)) as client:
        for given in ("", "Bearer", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer é"):
            reply = client.post(TEXT, headers={"Authorization": given})
            assert (reply.status, reply.code, reply.headers["WWW-Authenticate"]) == (401, "unauthorized", "Bearer")
        assert all(client.post(TEXT, route).status == 401 for route in ("punctuate", "correct", "restore"))
        with client.begin(HEAD + b"Content-Length: 9\r\nExpect: 100-continue\r\n\r\n") as connection:
            assert b" 401 " in connection.recv(99)
        assert client.post(TEXT, headers=BEARER | {"Host": "api.example"}).status == 200
        assert client.get("/health").json == {"status": "ok", "version": diacritics.__version__}
        assert client.get("/openapi.json").json["paths"]["/v1/restore"]["post"]["security"]


def test_without_a_token_other_sites_are_refused(client, models):
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example:8000", ""):
        assert client.post(TEXT, headers={"Host": host, "Origin": f"http://{host}"}).code == "forbidden"
    for origin in ("https://site.example", "null", "http://127.0.0.1:1"):
        assert client.post(TEXT, headers={"Origin": origin}).code == "forbidden"
    for host in ("localhost:8000", "[::1]:8000", "127.0.0.1"):
        assert client.post(TEXT, headers={"Host": host, "Origin": f"http://{host}"}).status == 200
    with serving(models, Access(allow_anonymous=True)) as open_client:
        assert open_client.post(TEXT, headers={"Host": "api.example"}).status == 200
        assert open_client.post(TEXT, headers={"Origin": "https://site.example"}).code == "forbidden"


def test_stalled_clients_are_dropped_and_hold_no_one_up(models):
    with serving(models, patience=0.3, waiting=1) as client:
        uploads = [client.begin(HEAD + b"Content-Length: 99\r\n\r\n{") for _ in range(8)]
        silent = [client.begin(b""), client.begin(HEAD)]
        assert client.post(TEXT).status == 200
        for connection, expected in [*((one, b"HTTP/1.1 408") for one in uploads), *((one, b"") for one in silent)]:
            with connection:
                assert connection.recv(12) == expected


def test_a_client_that_never_reads_its_reply_is_dropped(models, monkeypatch):
    monkeypatch.setattr(models, "run", lambda *_: [Result(" " * 2 * 10**7)])
    with serving(models, patience=0.1) as client:  # a server stops only once its connections have ended
        connection = client.begin_post(TEXT)
        assert connection.recv(12) == b"HTTP/1.1 200"
    with connection, connection.makefile("rb") as reply, suppress(ConnectionResetError):
        assert len(reply.read()) < 2 * 10**7


def test_an_endless_head_is_cut_off(client):
    with client.begin(HEAD + b"X: ") as connection, pytest.raises(ConnectionError):
        for _ in range(1000):
            connection.sendall(b"x" * 60_000)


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


def test_the_docs_work_in_a_browser_with_nothing_from_elsewhere(client):
    from playwright.sync_api import sync_playwright

    operation = client.get("/openapi.json").json["paths"]["/v1/correct"]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    assert schema["properties"].keys() == {"text", "format", "confidence", "edits"}
    assert schema["additionalProperties"] is False
    assert {"200", "400", "403", "413", "422", "503"} < operation["responses"].keys()
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    base, urls = f"http://127.0.0.1:{client.port}/", []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: urls.append(request.url))
        page.goto(base + "docs")
        for label in ("Add diacritics", "Try it out", "Execute"):
            page.get_by_text(label).first.click()
        page.get_by_text(diacritize(TEXT)).wait_for()
    assert all(url.startswith((base, "data:", "blob:")) for url in urls)


def command(*arguments, without=("torch",)):
    code = f"import sys; sys.modules.update(dict.fromkeys({without})); import diacritics.cli; diacritics.cli.main()"
    return [sys.executable, "-c", code, "serve", *map(str, arguments)]


def test_the_command_serves_without_torch_logs_no_text_and_stops_cleanly():
    model = ROOT / "tests/formats/model-1"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": os.environ | {"DIACRITICS_TOKEN": TOKEN}}
    with subprocess.Popen(command("--port", 0, "--model", model), text=True, **options) as server:
        try:
            client = Client(int(re.match(r"Serving on http://127.0.0.1:(\d+) with a", server.stdout.readline())[1]))
            assert client.post(TEXT, headers=BEARER).json["output"] == diacritize(TEXT, model=model)
            assert client.post(TEXT, "diacritize?text=private").status == 401
            assert client.post(TEXT, headers=BEARER, lexicon=[TEXT]).status == 422
        finally:
            server.send_signal(signal.SIGINT)
        assert not server.stdout.read().strip()


def test_the_command_says_why_it_cannot_start(cli, client, monkeypatch):
    monkeypatch.setenv("DIACRITICS_TOKEN", " ")
    assert f"port {client.port} of 127.0.0.1 is in use" in cli("serve", "--port", client.port, fails=True)
    assert "--allow-anonymous" in cli("serve", "--host", "0.0.0.0", "--port", 0, fails=True)
    assert b"`serve` extra" in subprocess.run(command(without=["starlette"]), capture_output=True, check=False).stderr


@pytest.mark.parametrize("access", [Access(TOKEN), Access(allow_anonymous=True)])
def test_a_token_or_the_flag_allows_any_address_and_a_reserved_port_does_not_answer(access):
    with reserving("0.0.0.0", 0, access) as listener, pytest.raises(ConnectionRefusedError):
        Client(listener.getsockname()[1]).get("/health")


@pytest.mark.filterwarnings("ignore:.*executing locally")
def test_modal_runs_the_same_app_and_never_without_a_token(monkeypatch):
    launcher = str(ROOT / "scripts/modal_server.py")
    monkeypatch.setenv("DIACRITICS_MODEL", "embedded")
    assert runpy.run_path(launcher)["web"].info().gpus
    monkeypatch.delenv("DIACRITICS_MODEL")
    web = runpy.run_path(launcher)["web"]
    assert not web.info().gpus
    monkeypatch.setenv("DIACRITICS_TOKEN", "")
    with pytest.raises(InputError, match="must not be empty"):
        web.local()
    monkeypatch.setenv("DIACRITICS_TOKEN", TOKEN)
    with running(web.local(), Limits()) as client:
        assert [client.post(TEXT, headers=headers).status for headers in ({}, BEARER)] == [401, 200]
