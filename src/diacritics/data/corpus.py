"""A prepared corpus: marked text as numbers, in one convention.

The folder holds `corpus.json`, `forms.tsv.gz` and the sources' tokens in compressed parts. A form is a token with
one reading; the text is a run of form numbers in which 0 ends a line.
"""

import gzip
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from diacritics.data.files import read_manifest, reading, write_json

FORMAT = 1
MANIFEST = "corpus.json"
LINE_END = 0
_PART_TOKENS = 8_000_000  # about 16 MB a file, so that a corpus can be moved in parts


class Form(NamedTuple):
    """A word's letters and their labels, or any other token with no labels."""

    text: str
    labels: bytes = b""


@dataclass
class Source:
    name: str
    tokens: NDArray[np.uint32]
    is_word_list: bool
    counts: dict[str, int]


@dataclass
class Corpus:
    forms: list[Form]
    sources: list[Source]

    def checksum(self) -> str:
        digest = hashlib.sha256("".join(form.text + form.labels.hex() for form in self.forms).encode())
        for source in self.sources:
            digest.update(source.name.encode() + source.tokens.tobytes())
        return digest.hexdigest()[:16]

    def save(self, folder: Path, notes: dict[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        rows = "".join(f"{form.text}\t{form.labels.hex()}\n" for form in self.forms)
        (folder / "forms.tsv.gz").write_bytes(gzip.compress(rows.encode(), 4, mtime=0))
        described = []
        for number, source in enumerate(self.sources):
            parts = []
            for start in range(0, len(source.tokens), _PART_TOKENS):
                parts.append(f"tokens-{number:03}-{start // _PART_TOKENS:02}.npz")
                np.savez_compressed(folder / parts[-1], tokens=source.tokens[start : start + _PART_TOKENS])
            described.append({"name": source.name, "word_list": source.is_word_list, **source.counts, "parts": parts})
        write_json(folder / MANIFEST, {"format": FORMAT, **notes, "sources": described})

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        manifest = read_manifest(folder / MANIFEST, "prepared corpus", FORMAT)
        with reading(folder, BadZipFile, KeyError, ValueError):
            return cls._read(folder, manifest)

    @classmethod
    def _read(cls, folder: Path, manifest: dict[str, Any]) -> "Corpus":
        rows = gzip.decompress((folder / "forms.tsv.gz").read_bytes()).decode().split("\n")[:-1]
        forms = [Form(text, bytes.fromhex(labels)) for text, labels in (row.split("\t") for row in rows)]
        sources = []
        for source in manifest["sources"]:
            parts = [np.load(folder / part)["tokens"] for part in source.pop("parts")]
            tokens = np.concatenate(parts) if parts else np.zeros(0, np.uint32)
            sources.append(Source(source.pop("name"), tokens, source.pop("word_list"), source))
        return cls(forms, sources)
