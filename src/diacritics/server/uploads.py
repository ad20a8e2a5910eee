"""Reading bodies, within limits of size, time and memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request

from diacritics.server.limits import Limits
from diacritics.server.refusals import Problem, Refusal

_BODIES_HELD = 5  # all requests together may hold this many of the largest
_SMALL = 64_000  # bytes: such a body gets no more time, and large uploads cannot shut it out
_SLOWEST = 10_000  # bytes a second


class Uploads:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._room = limits, _BODIES_HELD * limits.body_bytes

    @asynccontextmanager
    async def holding(self, request: Request) -> AsyncIterator[bytearray]:
        """The body. Its bytes count against the server's room from when they arrive until the block ends."""
        body = bytearray()
        try:
            self._check_size(int(request.headers.get("content-length", 0)))
            await self._read(request, body)
            yield body
        finally:
            self._room += len(body)

    async def _read(self, request: Request, body: bytearray) -> None:
        now, patience = asyncio.get_running_loop().time, self._limits.patience
        start = now()
        try:
            async with asyncio.timeout(patience) as deadline:
                async for chunk in request.stream():
                    body += chunk
                    self._room -= len(chunk)
                    self._check_size(len(body))
                    if len(body) > _SMALL:
                        if self._room < 0:
                            raise Refusal(Problem.BUSY)
                        deadline.reschedule(min(now(), start + len(body) / _SLOWEST) + patience)
        except TimeoutError:
            raise Refusal(Problem.UPLOAD_TIMEOUT) from None

    def _check_size(self, size: int) -> None:
        if size > self._limits.body_bytes:
            raise Refusal(Problem.TOO_LARGE, f"The body is over {self._limits.body_bytes:,} bytes: send it in parts.")
