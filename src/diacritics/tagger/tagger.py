"""Scoring the letters of lines of tokens: cached encodings, windows and batches."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from diacritics.arrays import Flags, Floats, Integers
from diacritics.choices import Task
from diacritics.data.corpus import Form
from diacritics.data.files import read_manifest, reading
from diacritics.errors import InputError
from diacritics.tagger.engine import ENCODER_FILE, LABELLER_FILE, Engine, OnnxEngine
from diacritics.tagger.features import extract_features
from diacritics.tagger.lexicon import Lexicon
from diacritics.tagger.windows import letters_of, score_in_windows, segments_of

FORMAT = 2
MANIFEST, LEXICON_FILE = "model.json", "lexicon.npz"
EMBEDDED = Path(__file__).parents[1] / "models" / "diacritics"

_CACHED_FORMS = 20_000  # about 5 kB each
_ENCODED_AT_ONCE, _TOKENS_AT_ONCE = 256, 512  # small enough for the processor's cache

Key = TypeVar("Key")
Encoding = tuple[bytes, ...]  # raw rows: joining bytes is several times faster than joining small arrays


def describe_model(folder: Path, task: Task | None = Task.DIACRITICS) -> dict[str, Any]:
    """The manifest of a model that can do the task."""
    defaults: dict[str, Any] = {"size": "embedded", "tasks": [Task.DIACRITICS.value]}
    description = defaults | read_manifest(folder / MANIFEST, "trained model", FORMAT)
    if task and task not in description["tasks"]:
        raise InputError(f"the model in {folder} is for {' and '.join(description['tasks'])}, not for {task}")
    return description


def model_checksum(folder: Path) -> str:
    is_embedded, digest = describe_model(folder, None)["size"] == "embedded", hashlib.sha256()
    weights = [folder / ENCODER_FILE, folder / LABELLER_FILE] if is_embedded else sorted(folder.rglob("*.safetensors"))
    for file in (*weights, *folder.glob(LEXICON_FILE)):
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()[:12]


class Scorer(Protocol):
    """A network that scores the labels of letters."""

    lexicon: Lexicon
    wants_threads: bool  # or else it uses the cores by itself

    def score(self, forms: Sequence[Form], lines: Sequence[list[int]], wanted: Flags) -> Floats:
        """Scores [letters, N_LABELS] for the letters of the wanted forms, in the order of the text.

        `lines` hold places in `forms`, whose first must be the end of a line.
        """


class FormCache(Generic[Key]):
    """Each distinct form's encoding, made once. Safe to share between threads."""

    def __init__(self, encode: Callable[[list[Key]], Iterable[Encoding]]) -> None:
        self._encode = encode
        self._known: dict[Key, Encoding] = {}

    def of(self, forms: Sequence[Key]) -> list[Encoding]:
        if len(self._known) > _CACHED_FORMS:
            self._known = {}
        known = self._known  # another thread may replace it meanwhile
        new = [form for form in dict.fromkeys(forms) if form not in known]
        for start in range(0, len(new), _ENCODED_AT_ONCE):
            batch = new[start : start + _ENCODED_AT_ONCE]
            known.update(zip(batch, self._encode(batch), strict=True))
        return [known[form] for form in forms]


class Tagger:
    """Safe to share between threads. A line's scores never depend on the other lines of a call."""

    wants_threads = True

    def __init__(self, lexicon: Lexicon, engine: Engine) -> None:
        self.lexicon, self._engine = lexicon, engine
        self._encodings = FormCache(self._encode)

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        describe_model(folder)
        with reading(folder, Exception):  # onnxruntime's errors have no narrower base
            return cls(Lexicon.load(folder / LEXICON_FILE), OnnxEngine(folder))

    def score(self, forms: Sequence[Form], lines: Sequence[list[int]], wanted: Flags) -> Floats:
        lengths = np.array([len(form.labels) or 1 for form in forms])
        joined = (np.frombuffer(b"".join(part), np.float32) for part in zip(*self._encodings.of(forms), strict=True))
        words, letters, priors = map(np.reshape, joined, [(len(forms), -1), *[(lengths.sum(), -1)] * 2])

        def label(grid: Integers, places: Integers) -> Floats:
            rows, slots = letters_of(grid, places, lengths)
            return self._engine.label(
                words.take(grid, 0), segments_of(grid), letters.take(rows, 0), priors.take(rows, 0), slots
            )

        return score_in_windows(lines, lengths * wanted, label, _TOKENS_AT_ONCE)

    def _encode(self, forms: list[Form]) -> Iterator[Encoding]:
        words, letters, priors = self._engine.encode(extract_features(forms, self.lexicon))
        end = 0
        for form, word in zip(forms, words, strict=True):
            first, end = end, end + (len(form.labels) or 1)
            yield word.tobytes(), letters[first:end].tobytes(), priors[first:end].tobytes()


@cache
def embedded_tagger() -> Tagger:
    return Tagger.load(EMBEDDED)
