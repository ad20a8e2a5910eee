"""Tokens, size limits and clients that stall."""

from contextlib import suppress

import pytest

import diacritics
from diacritics.server.access import Access
from diacritics.server.models import Result
from server.running import BEARER, HEAD, TEXT, TOKEN, serving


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
