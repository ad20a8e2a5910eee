"""The routes, and a request's way through the server."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from diacritics import __version__
from diacritics.server import messages
from diacritics.server.access import Access
from diacritics.server.lanes import Lanes
from diacritics.server.limits import MOST_ANNOTATED, Limits
from diacritics.server.models import Models, Result, Task
from diacritics.server.refusals import Error, ErrorReply, Problem, Refusal, failure
from diacritics.server.uploads import Uploads

_ROUTES: dict[str, tuple[type[messages.Body], type[messages.Reply], str]] = {
    "diacritize": (messages.DiacritizeBody, messages.DiacritizeReply, "Add diacritics, and change nothing else"),
    "punctuate": (messages.Body, messages.Reply, "Add punctuation, and change nothing else"),
    "correct": (messages.CorrectBody, messages.CorrectReply, "Fix spelling"),
    "restore": (messages.RestoreBody, messages.Reply, "Correct, punctuate and diacritise"),
}
_OF_ROUTING = {problem.status: problem for problem in (Problem.NOT_FOUND, Problem.METHOD_NOT_ALLOWED)}
_EXAMPLE = {"text": "ذهب الطالب إلى المدرسة"}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_CHECK_ON_CLIENT = 0.25  # seconds


class _PlainRoute(APIRoute):
    """Documented by FastAPI, and run without it: it would read a body before any check, and quote it in errors."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


class _Service:
    def __init__(self, models: Models, access: Access, limits: Limits) -> None:
        self._access, self._uploads, self._lanes = access, Uploads(limits), Lanes(models, limits.waiting)

    def endpoint(self, route: str, kind: type[messages.Body]) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                self._access.check(request.headers)
                async with self._uploads.holding(request) as content:
                    return await self._answer(request, route, kind.parse(content))
            except Refusal as refusal:
                return ErrorReply(refusal, request)
            except ClientDisconnect:
                return Response()  # no one reads it
            except asyncio.CancelledError:  # by a second Ctrl-C
                return ErrorReply(Refusal(Problem.BUSY, "The server is stopping."), request)
            except Exception as error:
                return ErrorReply(failure(error), request)

        return answer

    async def _answer(self, request: Request, route: str, body: messages.Body) -> Response:
        texts = [body.text] if isinstance(body.text, str) else body.text
        task = _task_of(route, body, texts)
        future = self._lanes.submit(task, texts)
        try:
            while not future.done():
                await asyncio.wait([future], timeout=_CHECK_ON_CLIENT)
                if not future.done() and await request.is_disconnected():
                    raise ClientDisconnect
        finally:
            future.cancel()
        if isinstance(outcome := future.result(), Refusal):
            return ErrorReply(outcome, request)
        return Response(_content(task, outcome, isinstance(body.text, list)), 200, _HEADERS, "application/json")


def _task_of(route: str, body: messages.Body, texts: list[str]) -> Task:
    options = vars(body).copy()
    del options["text"]
    task = Task(route, lexicon=tuple(options.pop("lexicon", None) or ()), **options)
    if (task.words or task.edits) and task.format != "text":
        raise Refusal(Problem.INVALID_REQUEST, '"words" and "edits" are for plain text: leave "format" out.')
    if task.words and sum(map(len, texts)) > MOST_ANNOTATED:
        raise Refusal(Problem.TOO_LARGE, f'With "words", send at most {MOST_ANNOTATED:,} characters at a time.')
    return task


def _content(task: Task, results: list[Result], is_list: bool) -> bytes:
    output = to_json([result.output for result in results] if is_list else results[0].output)
    if not (task.words or task.edits):
        return b'{"output":%b}' % output
    details = b"[%b]" % b",".join(result.details for result in results) if is_list else results[0].details
    return b'{"output":%b,"%b":%b}' % (output, b"words" if task.words else b"edits", details)


async def _no_route(request: Request, error: Any) -> Response:
    reply = ErrorReply(Refusal(_OF_ROUTING[error.status_code]), request)
    reply.headers.update(error.headers or {})
    return reply


async def health() -> messages.Health:
    """Needs no token. The models are loaded before it first answers."""
    return messages.Health(status="ok", version=__version__)


def create_app(models: Models, access: Access, limits: Limits) -> FastAPI:
    app = FastAPIOffline(
        title="DiacriticS",
        summary="Restore written Arabic.",
        description=f"A body may have up to {limits.body_bytes:,} bytes.",
        version=__version__,
        redoc_url=None,  # it loads a logo from its makers
        redirect_slashes=False,
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
        exception_handlers=dict.fromkeys(_OF_ROUTING, _no_route),
    )
    service, unused = _Service(models, access, limits), Problem.FORBIDDEN if access.token else Problem.UNAUTHORIZED
    errors: dict[int | str, dict[str, Any]] = {
        problem.status: {"model": Error, "description": f"`{problem.code}`: {problem.meaning}"}
        for problem in Problem
        if problem not in (unused, *_OF_ROUTING.values())
    }
    for route, (body, reply, summary) in _ROUTES.items():
        content = {"application/json": {"schema": body.model_json_schema(), "example": _EXAMPLE}}
        app.router.add_api_route(
            f"/v1/{route}",
            service.endpoint(route, body),
            methods=["POST"],
            route_class_override=_PlainRoute,
            operation_id=route,
            summary=summary,
            response_model=reply,
            responses=errors,
            dependencies=[Security(HTTPBearer())] if access.token else [],  # for the docs' Authorize button
            openapi_extra={"requestBody": {"required": True, "content": content}},
        )
    app.get("/health", operation_id="health")(health)
    return app
