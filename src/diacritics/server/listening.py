"""The socket, and uvicorn on it."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from diacritics.errors import InputError
from diacritics.server.access import TOKEN_VARIABLE, Access
from diacritics.server.limits import Limits

_LONGEST_HEAD = 64_000  # bytes


class _Connection(HttpToolsProtocol):
    """uvicorn would wait for ever for a request's head, however long, and for a client to read its reply."""

    _head_bytes = 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._watch(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watcher.cancel()
        super().connection_lost(exc)

    def _watch(self, before: object) -> None:
        """Hang up on a client whose turn it is, if it has neither asked nor read since the last look."""
        unread = self.transport.get_write_buffer_size()
        state = (self.cycle, unread) if unread or not self.cycle or self.cycle.response_complete else None
        self._watcher = self.loop.call_later(self.timeout_keep_alive, self._watch, state)
        if state and state == before:
            self.transport.abort()

    def data_received(self, data: Any) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > _LONGEST_HEAD:
            self.transport.abort()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()


@contextmanager
def _explaining(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"port {port} of {host} is in use: stop what uses it, or choose another --port") from None
        raise InputError(f"cannot listen on port {port} of {host}: {getattr(error, 'strerror', error)}") from None


@contextmanager
def reserving(host: str, port: int, access: Access) -> Iterator[socket.socket]:
    """A socket that has its port and refuses connections, so that a taken port shows before a model loads."""
    with _explaining(host, port):
        family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
    if not (ip_address(address[0]).is_loopback or access.token or access.allow_anonymous):
        advice = f"set {TOKEN_VARIABLE} to a secret, or pass --allow-anonymous"
        raise InputError(f"on {host}, anyone who can reach this machine could use the server: {advice}")
    with socket.socket(family, kind, protocol) as listener:
        if os.name == "posix":  # a restart need not wait; on Windows, this would share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with _explaining(host, port):
            listener.bind(address)
        yield listener


def listen(listener: socket.socket) -> str:
    """Take connections from now on. Returns the URL."""
    host, port = listener.getsockname()[:2]
    with _explaining(host, port):
        listener.listen()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_server(app: FastAPI, limits: Limits) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        timeout_keep_alive=limits.patience,  # type: ignore[arg-type]
        log_level="warning",
        access_log=False,  # a URL may hold text
        proxy_headers=False,
        server_header=False,
    )
    return uvicorn.Server(config)
