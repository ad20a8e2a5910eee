import json
import subprocess
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

import diacritics
from website.running import TOKEN, outcome, post, running

TEXT = "ذهب الطالب إلى المدرسة"


@contextmanager
def alone(built, **settings):
    """The build without a model server of its own. It learns these variables only now."""
    variables = {f"DIACRITICS_{name.upper()}": value for name, value in settings.items()}
    with running(built, "node", "dist/server/entry.mjs", **variables) as (url, _):
        yield url


class ScriptedEndpoint(BaseHTTPRequestHandler):
    """Fails as the request's options tell it to, which the real server cannot be made to do."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if body.get("hang"):
            self.rfile.read(1)  # until the proxy hangs up
        if "status" in body:
            seen = {"output": json.dumps([self.path, self.headers["authorization"], sorted(body)])}
            self.send_response(body["status"])
            self.end_headers()
            self.wfile.write(body.get("reply", json.dumps(seen)).encode())


@pytest.fixture(scope="module")
def scripted(built):
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedEndpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}/base/v1/diacritize/"
        with alone(built, gpu_endpoint=endpoint, gpu_token=TOKEN + "-2", timeout_ms=2000, model_label="Mine") as url:
            yield url
        server.shutdown()


def test_the_text_reaches_the_real_model_untouched(site):
    text = " \u0627\u0654كل الدَّرس 😀\r\n"  # NFC would join the hamza, and reorder the shadda
    response = post(site, {"text": text, "locale": "ar"})
    reply = response.json()
    assert list(reply) == ["input", "output", "modelLabel", "durationMs", "requestId"]
    assert (reply["input"], reply["output"]) == (text, diacritics.diacritize(text))
    assert uuid.UUID(reply["requestId"]).version == 4
    assert (response.headers["cache-control"], response.headers["x-content-type-options"]) == ("no-store", "nosniff")


def test_options_pass_through(site):
    options = {"style": "pausal", "lexicon": ["عُمَان"]}
    reply = post(site, {"text": "وصل إلى عمان", "words": True, **options}).json()
    expected = diacritics.annotate("وصل إلى عمان", **options).to_dict()
    assert (reply["output"], reply["words"]) == (expected["output"], expected["words"])

    refused = post(site, {"text": TEXT, "model": "another"})
    assert outcome(refused) == (502, "UPSTREAM_ERROR")
    assert "no option 'model'" in refused.json()["detail"]


@pytest.mark.parametrize("task", ["punctuate", "correct", "restore"])
def test_the_other_routes_are_proxied(site, task):
    text = "ذهبت الى المكتبه هل تريد ان تذهب معي"
    assert post(site, {"text": text}, task).json()["output"] == getattr(diacritics, task)(text)


BAD_BODIES = {
    "too many bytes, before their JSON is read": (b"{" * 32_769, 413, "TEXT_TOO_LONG"),
    "no body": (None, 400, "UNSUPPORTED_TEXT"),
    "broken JSON": (b"{", 400, "UNSUPPORTED_TEXT"),
    "not UTF-8": ('{"text": "نص"}'.encode("cp1256"), 400, "UNSUPPORTED_TEXT"),
    "null": (b"null", 400, "EMPTY_TEXT"),
    "a list": ([TEXT], 400, "EMPTY_TEXT"),
    "a list as the text": ({"text": [TEXT]}, 400, "EMPTY_TEXT"),
    "blank, before its length": ({"text": " " * 5001}, 400, "EMPTY_TEXT"),
    "too long, before its script": ({"text": "a" * 5001}, 413, "TEXT_TOO_LONG"),
    "no Arabic": ({"text": "hello ١٢٣"}, 400, "UNSUPPORTED_TEXT"),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_bad_body_is_refused(site, case):
    body, status, code = BAD_BODIES[case]
    response = post(site, body)
    assert outcome(response) == (status, code)
    assert list(response.json()) == ["code", "requestId"]
    assert response.headers["cache-control"] == "no-store"


def test_limits_count_code_points_and_the_bytes_really_sent(site):
    assert post(site, {"text": "ب" + "😀" * 4999}).status == 200
    body = json.dumps({"text": TEXT}).encode().ljust(32_768)
    assert post(site, iter([body])).status == 200  # an iterator is sent in chunks, with no length declared
    assert outcome(post(site, iter([body + b" "]))) == (413, "TEXT_TOO_LONG")


def test_only_the_four_routes_take_a_post(site):
    assert outcome(post(site, {"text": TEXT}, "health")) == (404, "NOT_FOUND")
    assert outcome(urllib3.request("GET", f"{site}/api/diacritize")) == (405, "METHOD_NOT_ALLOWED")


def test_the_endpoint_gets_the_route_and_the_token_set_at_run_time(scripted):
    reply = post(scripted, {"text": TEXT, "locale": "en", "status": 200}, "restore").json()
    assert json.loads(reply["output"]) == ["/base/v1/restore", f"Bearer {TOKEN}-2", ["status", "text"]]
    assert reply["modelLabel"] == "Mine"


@pytest.mark.parametrize(
    ("script", "status", "fields"),
    [
        ({"status": 200, "reply": '{"output": "b", "result": "a"}'}, 200, {"output": "a"}),
        ({"status": 200, "reply": '{"diacritized": "c"}'}, 200, {"output": "c"}),
        ({"status": 413, "reply": '{"detail": {"most": 9}}'}, 413, {"code": "TEXT_TOO_LONG", "limits": {"most": 9}}),
        ({"status": 401}, 502, {"code": "MODEL_AUTH_ERROR"}),
        ({"status": 403}, 502, {"code": "MODEL_AUTH_ERROR"}),
        ({"status": 500, "reply": '{"detail": "private"}'}, 502, {"code": "UPSTREAM_ERROR", "detail": None}),
        ({"status": 200, "reply": '{"output": ""}'}, 502, {"code": "UPSTREAM_ERROR"}),
        ({"status": 200, "reply": "null"}, 502, {"code": "UPSTREAM_ERROR"}),
        ({"status": 200, "reply": "<html>"}, 502, {"code": "UPSTREAM_ERROR"}),
        ({}, 502, {"code": "UPSTREAM_ERROR"}),
        ({"hang": True}, 504, {"code": "UPSTREAM_TIMEOUT"}),
    ],
)
def test_what_the_endpoints_replies_become(scripted, script, status, fields):
    response = post(scripted, {"text": TEXT, **script})
    assert (response.status, {name: response.json().get(name) for name in fields}) == (status, fields)


def test_the_rate_limit_comes_first_and_ignores_forwarding_headers(built):
    with alone(built, rate_limit=2) as url:
        assert outcome(post(url, {"text": "hello"}, x_forwarded_for="192.0.2.1")) == (400, "UNSUPPORTED_TEXT")
        assert outcome(post(url, {"text": TEXT}, x_forwarded_for="192.0.2.2")) == (503, "MODEL_NOT_CONFIGURED")
        limited = post(url, b"{", "correct", x_forwarded_for="192.0.2.3")
    assert outcome(limited) == (429, "RATE_LIMITED")
    assert 0 < int(limited.headers["retry-after"]) <= 60


def test_behind_a_trusted_proxy_only_the_address_that_it_added_counts(built):
    headers = ["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1"]
    with alone(built, rate_limit=1, trusted_proxies=1) as url:
        assert [post(url, {"text": TEXT}, x_forwarded_for=header).status for header in headers] == [503, 503, 429]


def test_the_rate_table_forgets_when_it_is_full_and_when_a_window_ends(built):
    script = """
        import { RateLimit } from "./src/proxy/rate-limit.ts";
        const limit = new RateLimit(1, 2);
        const calls = [["a", 0], ["b", 0], ["a", 1000], ["c", 1000], ["b", 2000], ["a", 2000], ["c", 61000]];
        console.log(JSON.stringify(calls.map(([address, now]) => limit.wait(address, now))));
    """
    waits = subprocess.check_output(["node", "--input-type=module", "--eval", script], cwd=built)
    assert json.loads(waits) == [0, 0, 59, 0, 58, 0, 0]
