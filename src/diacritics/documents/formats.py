"""The kinds of document, and marking a whole one."""

import codecs
import re
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile

from diacritics.choices import Format
from diacritics.data.files import encoding_of, open_bytes, reading, suffix_of
from diacritics.documents.passages import Mark, rewrite
from diacritics.errors import InputError

LARGEST = 200_000_000  # bytes: a document is held whole, unlike plain text


_declares_iso_arabic = re.compile(rb"(?i)(?:charset|encoding)=['\"]?iso.?8859.?6").search
_BY_SUFFIX = {f".{kind}": kind for kind in Format} | {".md": Format.MARKDOWN}
_BY_SUFFIX |= dict.fromkeys((".htm", ".xhtml"), Format.HTML)


def format_of(path: Path, column: str | None) -> Format:
    if suffix_of(path) in (".xlsx", ".parquet") and not column:
        raise InputError(f"{path} is a table: name the column to mark, with --column")
    return _BY_SUFFIX.get(suffix_of(path), Format.TEXT)


def mark_source(source: str, kind: Format, mark: Mark, across_cues: bool = False) -> str:
    """A document that is text."""
    match kind:
        case Format.MARKDOWN:
            from diacritics.documents.markdown import markdown_passages

            return rewrite(source, markdown_passages(source), mark)
        case Format.HTML:
            from diacritics.documents.markup import html_passages

            return rewrite(source, html_passages(source), mark)
        case Format.SRT | Format.VTT:
            from diacritics.documents.subtitles import subtitle_passages

            return rewrite(source, subtitle_passages(source, across_cues), mark)
        case Format.DOCX:
            raise InputError("a Word document is no text: give it as a file")
    return mark([source])[0]


def mark_document(stream: BinaryIO, name: object, kind: Format, mark: Mark, across_cues: bool = False) -> bytes:
    content = _read_whole(stream, name)
    with reading(name, BadZipFile):
        if kind != Format.DOCX:
            return _in_its_encoding(content, name, lambda source: mark_source(source, kind, mark, across_cues))
        from diacritics.documents.office import mark_docx

        return mark_docx(content, mark)


def mark_column(path: Path, column: str, mark: Mark) -> bytes:
    from diacritics.data.tables import Table
    from diacritics.documents import columns, office

    with open_bytes(path) as stream:
        content = _read_whole(stream, path)
    table = Table(path, [column], usual=())
    place = table.require(column)
    if table.has_header and table.find([column]) is None and len(table.columns[place].split()) > 1:
        table.first_number -= 1  # a column that is chosen by number and starts with a sentence has no header
    deque(table.rows(), 0)  # a damaged row is refused before anything is marked
    with reading(path):
        match suffix_of(path):
            case ".xlsx":
                return office.mark_sheet(content, place + 1, table.first_number, mark)
            case ".parquet":
                return columns.mark_parquet(content, place, mark)
            case ".json" | ".jsonl" | ".ndjson":
                return _in_its_encoding(
                    content, path, lambda text: columns.mark_records(text, table.columns[place], mark)
                )
        return _in_its_encoding(content, path, lambda text: columns.mark_separated(text, table, place, mark))


def _read_whole(stream: BinaryIO, name: object) -> bytes:
    with reading(name):
        content = stream.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise InputError(f"{name} is over {LARGEST // 10**6} MB, the limit for a document or a table: split it")
    return content


def _in_its_encoding(content: bytes, name: object, change: Callable[[str], str]) -> bytes:
    """A page may declare its encoding, and a spreadsheet relies on a BOM."""
    encoding = encoding_of(content, name)
    if encoding == "Windows-1256" and _declares_iso_arabic(content[:4096]):
        encoding = "iso-8859-6"
    if content.startswith(codecs.BOM_UTF16_BE):  # Python would write the other order
        return codecs.BOM_UTF16_BE + change(content.decode(encoding)).encode("utf-16-be")
    return change(content.decode(encoding)).encode(encoding)
