"""The command, its docs page and the Modal launcher."""

import os
import re
import runpy
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import ROOT

from diacritics import diacritize
from diacritics.errors import InputError
from diacritics.server.access import Access
from diacritics.server.limits import Limits
from diacritics.server.listening import reserving
from server.running import BEARER, TEXT, TOKEN, Client, running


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
