"""The values of options, apart from their code so that the command line can list them without loading it."""

from enum import StrEnum


class Style(StrEnum):
    FULL = "full"
    PAUSAL = "pausal"
    NO_ENDINGS = "no-endings"
    LIGHT = "light"
    HINTS = "hints"


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    SRT = "srt"
    VTT = "vtt"
    DOCX = "docx"


class Decoding(StrEnum):
    FREE = "free"
    LOCKED = "locked"


class Task(StrEnum):
    DIACRITICS = "diacritics"
    PUNCTUATION = "punctuation"
    CORRECTION = "correction"
