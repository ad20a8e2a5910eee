"""The bodies of requests and replies. Their descriptions become the OpenAPI docs."""

import codecs
import re
from itertools import islice
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema

from diacritics.choices import Style
from diacritics.server.limits import MOST_ANNOTATED, MOST_TEXTS
from diacritics.server.refusals import Problem, Refusal

Strings = Annotated[list[str], Field(max_length=MOST_TEXTS, fail_fast=True)]

_TOO_MANY = f"A list may have at most {MOST_TEXTS:,} entries."
_MOST_SIGNS = 4 * MOST_TEXTS + 100  # the strings and commas of two full lists, and the options
_STRINGS_AND_SIGNS = re.compile(rb'(?s)"(?:[^"\\]++|\\.)*+"?|[,\[{]')


class Body(BaseModel):
    # `parse` refuses unknown options: pydantic would take seconds to describe each of very many.
    model_config = ConfigDict(strict=True, extra="allow", json_schema_extra={"additionalProperties": False})

    text: str | Strings = Field(description="A string, or a list of them.")
    format: Literal["text", "markdown", "html", "srt", "vtt"] = Field(
        "text", description="In a document, only the prose changes."
    )

    @classmethod
    def parse(cls, content: bytearray) -> Self:
        # Parsing millions of tiny values would hold up every other request, and take far more memory than their bytes.
        is_crowded = len(content) > _MOST_SIGNS and sum(map(content.count, b",[{")) > MOST_TEXTS
        if is_crowded and any(islice(_STRINGS_AND_SIGNS.finditer(content), _MOST_SIGNS, None)):
            raise Refusal(Problem.TOO_LARGE, _TOO_MANY)
        try:
            body = cls.model_validate_json(content.removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            raise _refusal_for(error) from None
        if body.model_extra:
            name, known = next(iter(body.model_extra))[:40], ", ".join(cls.model_fields)
            raise Refusal(Problem.INVALID_REQUEST, f"There is no option {name!r} here: choose from {known}.")
        return body


def _refusal_for(error: ValidationError) -> Refusal:
    faults = error.errors(include_url=False, include_context=False, include_input=False)
    if any(fault["type"] == "too_long" for fault in faults):
        return Refusal(Problem.TOO_LARGE, _TOO_MANY)
    place, message = faults[0]["loc"], faults[0]["msg"]
    if faults[0]["type"] == "json_invalid":
        return Refusal(Problem.INVALID_JSON, f"{message}. The body must be JSON in UTF-8.")
    if place and place[0] != "text":
        return Refusal(Problem.INVALID_REQUEST, f"{place[0]}: {message}.")
    return Refusal(Problem.INVALID_REQUEST, 'The body must be an object whose "text" is a string or a list of strings.')


class _Marking(Body):
    replace: bool = Field(False, description="Discard the marks that the text has, instead of following them.")
    style: Annotated[Style, WithJsonSchema({"type": "string", "enum": list(Style)})] = Field(
        Style.FULL, description="Which marks to write."
    )
    lexicon: Strings | None = Field(None, description="Marked words and phrases that win over the model.")


class _Correcting(Body):
    confidence: float | None = Field(None, ge=0.5, le=1, description="The least that an edit needs.")


class DiacritizeBody(_Marking):
    words: bool = Field(
        False, description=f"Add each word's details. For plain text of at most {MOST_ANNOTATED:,} characters."
    )


class CorrectBody(_Correcting):
    edits: bool = Field(False, description="Add the list of edits. For plain text.")


class RestoreBody(_Marking, _Correcting):
    pass


class Reading(BaseModel):
    marked: str
    confidence: float


class Word(Reading):
    """Offsets count code points: `start` and `end` in the text, `marked_start` and `marked_end` in the output."""

    text: str
    start: int
    end: int
    marked_start: int
    marked_end: int
    alternatives: list[Reading]


class Edit(BaseModel):
    """Offsets count code points in the text."""

    start: int
    end: int
    original: str
    replacement: str
    kind: str
    confidence: float


class Reply(BaseModel):
    output: str | list[str] = Field(description="A string for a string, a list for a list.")


class DiacritizeReply(Reply):
    words: list[Word] | list[list[Word]] = Field(default_factory=list, description="If asked for: a list a text.")


class CorrectReply(Reply):
    edits: list[Edit] | list[list[Edit]] = Field(default_factory=list, description="If asked for: a list a text.")


class Health(BaseModel):
    status: Literal["ok"]
    version: str
