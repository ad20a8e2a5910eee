"""The loaded models, and the work that a request asks of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json

from diacritics import api
from diacritics.choices import Format, Style
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.server.refusals import Problem, failure
from diacritics.systems import load_corrector, load_diacritizer, load_punctuator, tagger_folder
from diacritics.tagger.tagger import describe_model
from diacritics.tasks.annotation import join_annotations
from diacritics.tasks.changes import marking, restoring, revising
from diacritics.tasks.correction import CONFIDENCE
from diacritics.tasks.diacritics import Options
from diacritics.tasks.edits import apply_edits
from diacritics.text.tokens import split_pieces

_SAMPLE = "ذهب الطالب إلى المدرسة"
_SHARED_SLICE, _TURN = 32_000, 4_000  # characters given to an embedded model at once, and to any other

Made = TypeVar("Made")
IsWanted = Callable[[], bool]


class Task(NamedTuple):
    """A route and its options. Requests with equal tasks can share a call."""

    route: str
    format: str = "text"
    replace: bool = False
    style: Style = Style.FULL
    lexicon: tuple[str, ...] = ()
    confidence: float | None = None
    words: bool = False
    edits: bool = False


class Result(NamedTuple):
    output: str
    details: bytes = b""  # the words or the edits, in JSON


class Models:
    """Loaded and warm once it is made. Safe to share between threads."""

    def __init__(
        self, choice: ModelChoice, punctuation: str | None = None, correction: str | None = None, threads: int = 1
    ) -> None:
        self._diacritizer, self._threads = load_diacritizer(choice), threads
        self._punctuator = load_punctuator(punctuation, threads)
        self._corrector = load_corrector(correction, threads=threads)
        # A pretrained model keeps state while it answers. One thread runs it, for each caller in turn.
        self._turns = None if _is_of_embedded_size(choice) else ThreadPoolExecutor(1)
        self._diacritizer.annotate_texts([_SAMPLE])  # directly, so that a broken model explains itself
        self.run(Task("restore"), [_SAMPLE], lambda: True)

    def run(self, task: Task, texts: list[str], is_wanted: IsWanted) -> list[Result]:
        options = Options(task.replace, task.style, api.load_lexicon(task.lexicon or None), self._threads)
        corrector = replace(self._corrector, confidence=task.confidence or CONFIDENCE)
        if task.edits:
            found = zip(texts, corrector.find_edits(texts), strict=True)
            return [Result(apply_edits(text, own), _as_json(e._asdict() for e in own)) for text, own in found]
        if task.words:
            parts = self._by_text(partial(self._diacritizer.annotate_texts, options=options), texts, is_wanted)
            return [
                Result(own.output, _as_json(w.to_dict() for w in own.words)) for own in map(join_annotations, parts)
            ]
        change = marking(self._diacritizer, options)._replace(of_texts=partial(self._mark, options, is_wanted))
        if task.route == "restore":
            change = restoring(corrector, self._punctuator, change, options)
        elif task.route != "diacritize":
            change = revising(corrector if task.route == "correct" else self._punctuator)
        return list(map(Result, change.of_sources(texts, Format(task.format))))

    def _mark(self, options: Options, is_wanted: IsWanted, texts: Sequence[str]) -> list[str]:
        work = partial(self._diacritizer.mark_texts, options=options)
        return list(map("".join, self._by_text(work, texts, is_wanted)))

    def _by_text(
        self, work: Callable[[list[str]], list[Made]], texts: Sequence[str], is_wanted: IsWanted
    ) -> list[list[Made]]:
        """What `work` makes of each text's pieces. Between slices, others get a turn and abandoned work stops."""
        made: list[list[Made]] = [[] for _ in texts]
        for rows, pieces in _slices(texts, _TURN if self._turns else _SHARED_SLICE):
            if not is_wanted():
                raise CancelledError
            try:
                results = self._turns.submit(work, pieces).result() if self._turns else work(pieces)
            except InputError as error:  # the diacritiser takes any text, so this is no fault of the client's
                raise failure(error, Problem.MODEL_FAILED) from None
            for row, result in zip(rows, results, strict=True):
                made[row].append(result)
        return made


def _slices(texts: Sequence[str], size: int) -> Iterator[tuple[list[int], list[str]]]:
    """The pieces that the library would read, about `size` characters at a time, with the row that each is from."""
    rows, pieces, length = [], [], 0
    for row, text in enumerate(texts):
        for piece in chain.from_iterable(split_pieces(text[at : at + size] for at in range(0, len(text), size))):
            rows.append(row)
            pieces.append(piece)
            if (length := length + len(piece)) >= size:
                yield rows, pieces
                rows, pieces, length = [], [], 0
    if pieces:
        yield rows, pieces


def _as_json(items: Iterable[dict[str, Any]]) -> bytes:
    """An item at a time: one call for a long list would keep Python's lock from every other request."""
    return b"[%b]" % b",".join(map(to_json, items))


def _is_of_embedded_size(choice: ModelChoice) -> bool:
    try:
        return not choice.adapter and describe_model(tagger_folder(choice.model))["size"] == "embedded"
    except InputError:
        return False
