"""Every way in which a request can fail, and the replies that say so."""

import logging
import traceback
from enum import Enum

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse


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
    MODEL_FAILED = 502, "The endpoint or the pretrained model behind the server gave no answer."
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

    def reply(self) -> JSONResponse:
        error = Error(code=self.problem.code, detail=self.detail)
        return JSONResponse(error.model_dump(), self.problem.status, _HEADERS.get(self.problem))


def failure(error: Exception, problem: Problem = Problem.INTERNAL_ERROR) -> Refusal:
    """Log an error's kind and place. Its message may quote a user's text, so neither the log nor a client sees that."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    logging.getLogger("diacritics").error("a request failed with %s, raised at:\n%s", type(error).__name__, frames)
    return Refusal(problem)
