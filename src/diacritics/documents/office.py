"""Word documents and Excel workbooks: archives of XML, in which only the text is touched."""

import io
import re
from collections.abc import Callable
from xml.etree import ElementTree
from zipfile import ZipFile

from diacritics.documents.markup import Attributes, Scanner
from diacritics.documents.passages import Mark, Span, rewrite
from diacritics.errors import InputError

_MOST_UNPACKED = 1_000_000_000  # bytes
_is_word_prose = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml").fullmatch
_TRIMMED_RUN = re.compile("<w:t>(?= |[^<]*+(?<= )<)")  # Word would drop the space that splits two words
_CELLS = re.compile(
    r'(?P<tag><(?P<space>(?:\w+:)?)c\s[^>]*?\br="(?P<name>\w+)"[^>]*>)\s*<(?P=space)v>(?P<number>\d+)</(?P=space)v>'
)
_SHARED_STRINGS = re.compile(r"(?s)<(?:\w+:)?si(?:\s*/>|>(.*?)</(?:\w+:)?si>)")


def _open(content: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
        raise InputError(f"it unpacks to more than {_MOST_UNPACKED // 10**6} MB")
    return archive


def _repack(archive: ZipFile, is_prose: Callable[[str], object], change: Callable[[str], str]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w") as copy:
        for member in archive.infolist():
            content = archive.read(member)
            copy.writestr(member, change(content.decode()).encode() if is_prose(member.filename) else content)
    return packed.getvalue()


class _Word(Scanner):
    """Field codes, deleted text and equations have tags of their own, and so stay."""

    def on_tag(self, tag: str, attributes: Attributes | None) -> None:
        self.is_prose = tag == "w:t" and attributes is not None
        if tag in ("w:p", "w:br", "w:cr", "w:tab"):
            self.end_passage()


def mark_docx(content: bytes, mark: Mark) -> bytes:
    archive = _open(content)
    if not any(map(_is_word_prose, archive.namelist())):
        raise InputError("it is no Word document")

    def change(source: str) -> str:
        changed = rewrite(source, _Word(source).scan(), mark)
        return changed if _TRIMMED_RUN.search(source) else _TRIMMED_RUN.sub('<w:t xml:space="preserve">', changed)

    return _repack(archive, _is_word_prose, change)


class _Sheet(Scanner):
    def __init__(self, source: str, is_chosen: Callable[[str], bool]) -> None:
        super().__init__(source)
        self._is_chosen, self._in_column = is_chosen, False

    def read(self, start: int, end: int) -> Span:
        return Span(start, end, self._source[start:end])  # a cell's lines are not wrapped

    def on_tag(self, tag: str, attributes: Attributes | None) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._in_column = self._is_chosen(dict(attributes or ()).get("r") or "")
            self.end_passage()
        self.is_prose = self._in_column and tag == "t" and attributes is not None


def mark_sheet(content: bytes, column: int, first_row: int, mark: Mark) -> bytes:
    """One column of the first sheet, both counted from 1. Formulas stay as they are."""
    from openpyxl.utils import get_column_letter

    archive, letter = _open(content), get_column_letter(column)
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {part.get("Id"): "xl/" + part.attrib["Target"].removeprefix("/xl/") for part in relations}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    paths = (parts[value] for sheet in sheets for key, value in sheet.attrib.items() if key.endswith("}id"))
    first_sheet = next(path for path in paths if "worksheets/" in path)
    tables = (archive.read(part).decode() for part in parts.values() if part.endswith("sharedStrings.xml"))
    shared = _SHARED_STRINGS.findall(next(tables, ""))

    def is_chosen(cell: str) -> bool:
        return (row := cell.removeprefix(letter)).isdecimal() and int(row) >= first_row

    def unshare(cell: re.Match[str]) -> str:
        """Other cells may use the same string, so this one gets its own."""
        if 't="s"' not in cell["tag"] or not is_chosen(cell["name"]):
            return cell[0]
        tag, inline = cell["tag"].replace('t="s"', 't="inlineStr"'), f"{cell['space']}is>"
        return f"{tag}<{inline}{shared[int(cell['number'])]}</{inline}"

    def change(source: str) -> str:
        source = _CELLS.sub(unshare, source)
        return rewrite(source, _Sheet(source, is_chosen).scan(), mark)

    return _repack(archive, first_sheet.__eq__, change)
