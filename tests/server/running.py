"""A server in a thread, and a client over real sockets."""

import json
import socket
import threading
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace

from diacritics.server.access import Access
from diacritics.server.app import create_app
from diacritics.server.limits import Limits
from diacritics.server.listening import create_server, listen, reserving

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
