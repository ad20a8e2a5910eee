"""Starting the site as its user does, and talking to it."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import urllib3

TOKEN = "a-token-that-no-browser-may-see"


def environment(**variables):
    """With this Python's `diacritics` first on the PATH, and none of the developer's own settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DIACRITICS_", "PUBLIC_"))}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return kept | {"PATH": path} | {name: str(value) for name, value in variables.items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(url):
    with suppress(urllib3.exceptions.HTTPError):
        return bool(urllib3.request("GET", url, retries=False))
    return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@contextmanager
def running(folder, *command, port=None, log=None, **variables):
    """Yields the site's address and its process."""
    port = port or free_port()
    settings = environment(HOST="127.0.0.1", PORT=port, **variables)
    process = subprocess.Popen(command, cwd=folder, env=settings, stdout=log, stderr=log, start_new_session=True)
    try:
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: process.poll() is not None or answers(url + "/icon.svg"))
        assert process.poll() is None, "the site did not start"
        yield url, process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def post(url, body, task="diacritize", **headers):
    """Bytes, and iterators of them, are sent as they are."""
    if isinstance(body, dict | list):
        body = json.dumps(body, ensure_ascii=False).encode()
    headers = {"content-type": "application/json"} | {name.replace("_", "-"): value for name, value in headers.items()}
    return urllib3.request("POST", f"{url}/api/{task}", body=body, headers=headers, retries=False, timeout=60)


def outcome(response):
    return response.status, response.json().get("code")
