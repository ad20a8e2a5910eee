"""Who may ask."""

import hashlib
import hmac
import os
import re
from dataclasses import dataclass, field

from starlette.datastructures import Headers

from diacritics.errors import InputError
from diacritics.server.refusals import Problem, Refusal

TOKEN_VARIABLE = "DIACRITICS_TOKEN"

# Names that no other site can make its own, by pointing its DNS at this machine.
_is_local_name = re.compile(r"(?i)(?:(?:[\w-]+\.)*localhost\.?|127(?:\.\d+){3}|\[::1\])(?::\d+)?").fullmatch


def read_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN_VARIABLE} must be printable ASCII, since clients send it in a header")
    return token


@dataclass(frozen=True)
class Access:
    token: str = field(default="", repr=False)
    allow_anonymous: bool = False  # from other machines, and under any name

    def check(self, headers: Headers) -> None:
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if not hmac.compare_digest(_digest(given.strip()), _digest(self.token)) or scheme.lower() != "bearer":
                raise Refusal(Problem.UNAUTHORIZED)
            return
        # Any page that the user opens can send requests to loopback, but cannot choose these two headers.
        host, origin = headers.get("host", ""), headers.get("origin")
        if not (self.allow_anonymous or _is_local_name(host)):
            advice = f"Call it localhost or 127.0.0.1, or start it with {TOKEN_VARIABLE} or --allow-anonymous."
            raise Refusal(Problem.FORBIDDEN, f"Without a token, the server answers only to its local name. {advice}")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            raise Refusal(Problem.FORBIDDEN, "Without a token, the server answers no other site's pages.")


def _digest(token: str) -> bytes:
    """Of one length, so that the time of a comparison does not tell the token's."""
    return hashlib.sha256(token.encode()).digest()
