"""Cutting text into pieces and tokens that join up again into exactly the same text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from diacritics.text.letters import READ_AS

PIECE_LENGTH = 20_000  # characters

LETTERS = "".join(READ_AS)
# What may stand inside a word without ending it: marks, Quranic signs, tatweel and invisible characters.
SIGNS = "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08d3-\u08e1\u08e3-\u08ff"
FILLERS = "\u0640\u00ad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"

WORD = f"[{LETTERS}][{LETTERS}{SIGNS}{FILLERS}]*+"
_NAME = rf"[\w{SIGNS}{FILLERS}.%+-]"
_URL_TAIL = r"[^\s<>\"«»]*+"
_URL = rf"(?i:(?:[a-z][a-z0-9+.-]{{1,15}}://|www\.|mailto:){_URL_TAIL})"
# The look-behind keeps the search linear: a run of name characters is scanned from its start only.
_EMAIL = rf"(?<!{_NAME}){_NAME}++@(?={_NAME}*?\.\w){_NAME}++"
_HOST_AND_PATH = rf"(?<![A-Za-z0-9.-])(?:[A-Za-z0-9-]++\.)++[A-Za-z]{{2,}}+(?::\d++)?/{_URL_TAIL}"
_NUMBER = r"\d++(?:[.,٫٬]\d++)*+"
_FOREIGN_WORD = rf"[^\W\d{LETTERS}{FILLERS}]++"
_SYMBOL = rf"[^\s{SIGNS}{FILLERS}]"

_TOKENS = re.compile(f"({WORD}|{_NUMBER}|{_FOREIGN_WORD}|{_SYMBOL})")
_LINKS_AND_TOKENS = re.compile(f"({_URL}|{_EMAIL}|{_HOST_AND_PATH}|{_TOKENS.pattern[1:]}")
_LINK_SIGN = re.compile(r"[@/]|[wW]\.|[oO]:")
_LINE_END = re.compile("[\n\r\v\f\x85\u2028\u2029]")
_LAST_SPACE = re.compile(r"(?s:.*)\s")
_LAST_NON_WORD = re.compile(f"(?s:.*)[^{LETTERS}{SIGNS}{FILLERS}]")

_SYMBOLS = '.،؛؟!:()"«»-/%'
_USUAL_SYMBOLS = dict(zip(",;?…[]{}﴿﴾“”'‘’–—_٪۔", '،؛؟.()()()«»"""---%.', strict=True))

Item = TypeVar("Item")

is_word = re.compile(WORD).fullmatch


def split_tokens(text: str) -> list[str]:
    """Tokens at the odd places and the gaps around them at the even ones.

    A token is an Arabic word, a link, a number, a foreign word or one symbol.
    """
    return (_LINKS_AND_TOKENS if _LINK_SIGN.search(text) else _TOKENS).split(text)


def split_pieces(chunks: Iterable[str]) -> Iterator[list[str]]:
    """For each chunk of a text, the pieces that it completes; last, the rest.

    A piece is a line with its ending. Longer lines are cut at white space, to keep memory bounded. The cuts
    depend on the text alone, not on how it arrives, so a file, a pipe and a string give the same pieces.
    """
    pending = ""
    for chunk in chunks:
        pending += chunk
        pieces, start = [], 0
        while end := _end_of_piece(pending, start):
            pieces.append(pending[start:end])
            start = end
        pending = pending[start:]
        yield pieces
    if pending:
        yield [pending]


def by_line(batches: Iterable[Iterable[Item]], piece_of: Callable[[Item], str]) -> Iterator[list[list[Item]]]:
    """What was made of pieces, grouped by line: a very long line comes in several, and so does a CR LF."""
    line: list[Item] = []
    for items in batches:
        lines = []
        for item in items:
            if line and piece_of(line[-1]).endswith("\r") and piece_of(item) not in ("\r", "\n"):
                lines.append(line)
                line = []
            line.append(item)
            if piece_of(item).endswith("\n"):
                lines.append(line)
                line = []
        yield lines
    yield [line] if line else []


def ends_line(piece: str) -> bool:
    return bool(_LINE_END.match(piece, len(piece) - 1))


def _end_of_piece(text: str, start: int) -> int | None:
    limit = start + PIECE_LENGTH
    if line_end := _LINE_END.search(text, start, limit):
        return line_end.end()
    if len(text) <= limit:
        return None
    cut = _LAST_SPACE.match(text, start, limit) or _LAST_NON_WORD.match(text, start, limit)
    return cut.end() if cut else limit


def name_of(token: str) -> str:
    """What a model sees of a token that is not an Arabic word: its kind, or the usual spelling of a symbol."""
    if token[0].isdecimal():
        return _number_name(token)
    if len(token) > 1 or token.isalpha():
        return "x"
    return _USUAL_SYMBOLS.get(token, token if token in _SYMBOLS else "*")


def _number_name(number: str) -> str:
    """The case of a counted noun depends on the last two digits of its number."""
    if not number.isdecimal() or len(number) > 12:
        return "0"
    value = int(number)
    if 1300 < value < 2100 and value % 100:
        return "1999"
    return "3" if 3 <= value % 100 <= 10 else "11" if value % 100 > 10 else "100" if value > 2 else "1"
