"""The references of a run, and the inputs made from them."""

import hashlib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from diacritics.data.benchmarks import BENCHMARKS, Paragraph, locate, read_references
from diacritics.errors import InputError
from diacritics.runs.grading import REGISTER_COLUMN, find_field
from diacritics.scoring.corrected import strip_diacritics
from diacritics.scoring.score import protocol_named
from diacritics.scoring.spoken import pick_alternative
from diacritics.text.marks import count_vowels


def input_of(reference: str) -> str:
    """What a system is given. NFC comes first, or a decomposed hamza would be stripped with the marks."""
    return strip_diacritics(unicodedata.normalize("NFC", pick_alternative(reference)))


def register_of(paragraph: Paragraph) -> str:
    return paragraph.fields.get(find_field(paragraph, None, REGISTER_COLUMN) or "", "").strip()


@dataclass(frozen=True)
class References:
    name: str
    paragraphs: list[Paragraph]
    protocol: str = "corrected"
    is_the_studys: bool = False  # all of SadeedDiac-25, under the study's protocol

    @classmethod
    def read(cls, benchmark: str, protocol: str = "corrected", column: str | None = None) -> "References":
        path, keeps_empty_lines = locate(benchmark), protocol_named(protocol).counts_empty_lines
        paragraphs = [row for row in read_references(path, column) if row.reference.strip() or keeps_empty_lines]
        if not any(count_vowels(row.reference) for row in paragraphs):
            raise InputError(f"{benchmark} has no marked Arabic text to serve as the reference")
        is_sadeed = hashlib.sha256(path.read_bytes()).hexdigest() == BENCHMARKS["sadeed-diac-25"].sha256
        return cls(path.name.split(".")[0], paragraphs, protocol, is_sadeed and protocol == "corrected")

    def probe(self, size: int | None) -> "References":
        """`size` paragraphs, shared between the registers and spread evenly over each. None or 0 keeps all."""
        if not size or size >= len(self.paragraphs):
            return self
        registers = defaultdict(list)
        for row, paragraph in enumerate(self.paragraphs):
            registers[register_of(paragraph)].append(row)
        turns = zip_longest(*([name] * len(rows) for name, rows in registers.items()))
        dealt = [name for name in chain.from_iterable(turns) if name is not None][:size]
        shares = [(rows, dealt.count(name)) for name, rows in registers.items()]
        chosen = sorted(rows[len(rows) * step // share] for rows, share in shares for step in range(share))
        return replace(self, paragraphs=[self.paragraphs[row] for row in chosen], is_the_studys=False)

    def inputs(self) -> list[str]:
        return [input_of(row.reference) for row in self.paragraphs]

    def checksum(self) -> str:
        return hashlib.sha256("\n".join(row.reference for row in self.paragraphs).encode()).hexdigest()[:12]
