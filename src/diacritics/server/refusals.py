"""Every way in which a request can fail, and the replies that say so."""

import asyncio
import logging
import traceback
from contextlib import suppress
from enum import Enum

from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

_LINGER = 5  # seconds


class Problem(Enum):
    """The name, in lower case, is a reply's `code`."""

    INVALID_JSON = 400, "The body is not JSON in UTF-8."
    UNAUTHORIZED = 401, "The bearer token is missing or wrong."
    FORBIDDEN = 403, "Without a token, the server answers no other site's pages, and only to its local name."
    NOT_FOUND = 404, "There is no such route. /docs lists them."
    METHOD_NOT_ALLOWED = 405, "The route does not take this method. /docs lists the routes."
    UPLOAD_TIMEOUT = 408, "The body stopped coming, or came too slowly."
    TOO_LARGE = 413, "The request is over a limit."
    INVALID_REQUEST = 422, "A field is missing, unknown or wrong, or a lexicon or a document cannot be read."
    INTERNAL_ERROR = 500, "The server failed. Its log says where."
    MODEL_FAILED = 502, "The endpoint that the server uses as its model gave no answer."
    BUSY = 503, "Too much work is waiting. Try again after the seconds in Retry-After."

    def __init__(self, status: int, meaning: str) -> None:
        self.code, self.status, self.meaning = self.name.lower(), status, meaning


_HEADERS = {
    Problem.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    Problem.UPLOAD_TIMEOUT: {"Connection": "close"},
    Problem.BUSY: {"Retry-After": "1"},
}


class Error(BaseModel):
    code: str = Field(description="For programs.", json_schema_extra={"enum": [problem.code for problem in Problem]})
    detail: str = Field(description="For people. Its wording may change.")


class Refusal(Exception):
    def __init__(self, problem: Problem, detail: str = "") -> None:
        self.problem, self.detail = problem, detail or problem.meaning


class ErrorReply(JSONResponse):
    def __init__(self, refusal: Refusal, request: Request) -> None:
        problem, self._request = refusal.problem, request
        super().__init__({"code": problem.code, "detail": refusal.detail}, problem.status, _HEADERS.get(problem))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer at once, then discard any upload: a client that is still sending would otherwise see only a reset."""
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with suppress(TimeoutError, ClientDisconnect, RuntimeError):  # the last: it has all been read
            async with asyncio.timeout(_LINGER):
                async for _ in self._request.stream():
                    pass
        await send({"type": "http.response.body"})


def failure(error: Exception, problem: Problem = Problem.INTERNAL_ERROR) -> Refusal:
    """Log an error's kind and place. Its message may quote a user's text, so neither the log nor a client sees that."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    logging.getLogger("diacritics").error("a request failed with %s, raised at:\n%s", type(error).__name__, frames)
    return Refusal(problem)
