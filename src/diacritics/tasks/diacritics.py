"""Adding marks to text with a tagger."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from diacritics.arrays import Bytes, Flags
from diacritics.choices import Style
from diacritics.tagger.tagger import Scorer
from diacritics.tasks import styles
from diacritics.tasks.annotation import Annotation, annotations_of, join_annotations
from diacritics.tasks.answers import Adviser
from diacritics.tasks.confidence import Doubts
from diacritics.tasks.decoding import choose_labels, legal_scores
from diacritics.tasks.jobs import Result, in_jobs
from diacritics.tasks.layout import Layout
from diacritics.tasks.reader import Reader, Text
from diacritics.tasks.user_lexicon import ALLOWS, UserLexicon, confine
from diacritics.text.marks import UNKNOWN
from diacritics.text.tokens import by_line, split_pieces

# For each advised label, more than any score on the labels that it means. A shadda alone leaves the vowel open.
_ADVICE_BONUS = 1000 * ALLOWS.astype(np.float32) * (np.arange(UNKNOWN + 1) != UNKNOWN)[:, None]
_PAUSES, _CLOSERS = frozenset(".،؛؟!:"), frozenset(')»"')


class Options(NamedTuple):
    replace: bool = False
    style: Style = Style.FULL
    lexicon: UserLexicon | None = None
    threads: int | None = None


DEFAULTS = Options()


class Diacritizer:
    def __init__(self, tagger: Scorer, adviser: Adviser | None = None) -> None:
        """An adviser's marks win over the tagger's, where they are legal and neither writer nor lexicon gave any."""
        self._tagger, self._adviser, self._reader = tagger, adviser, Reader(tagger.lexicon)

    def mark_texts(self, texts: Sequence[str], options: Options = DEFAULTS) -> list[str]:
        return list(map("".join, self._by_text(self._mark, texts, options)))

    def annotate_texts(self, texts: Sequence[str], options: Options = DEFAULTS) -> list[Annotation]:
        return list(map(join_annotations, self._by_text(self._annotate, texts, options)))

    def mark_stream(self, chunks: Iterable[str], options: Options = DEFAULTS) -> Iterator[str]:
        """After each chunk of a text, the marked lines that it completes."""
        for pieces in split_pieces(chunks):
            yield "".join(self._by_piece(self._mark, pieces, options))

    def annotate_stream(self, chunks: Iterable[str], options: Options = DEFAULTS) -> Iterator[list[Annotation]]:
        """After each chunk of a text, the lines that it completes."""
        batches = (self._by_piece(self._annotate, pieces, options) for pieces in split_pieces(chunks))
        for lines in by_line(batches, lambda piece: piece.input):
            yield list(map(join_annotations, lines))

    def _by_text(
        self, work: Callable[[Options, list[str]], list[Result]], texts: Sequence[str], options: Options
    ) -> list[list[Result]]:
        cut = [list(chain.from_iterable(split_pieces([text]))) for text in texts]
        results = iter(self._by_piece(work, list(chain.from_iterable(cut)), options))
        return [list(islice(results, len(pieces))) for pieces in cut]

    def _by_piece(
        self, work: Callable[[Options, list[str]], list[Result]], pieces: list[str], options: Options
    ) -> list[Result]:
        is_shared = self._tagger.wants_threads and not self._adviser
        return in_jobs(partial(work, options), pieces, options.threads if is_shared else 1)

    def _mark(self, options: Options, pieces: list[str]) -> list[str]:
        text = self._reader.read(pieces, options.replace, options.lexicon)
        labels, _ = self._label(text, options)
        return list(map("".join, _written(text, labels)))

    def _annotate(self, options: Options, pieces: list[str]) -> list[Annotation]:
        text = self._reader.read(pieces, options.replace, options.lexicon)
        labels, doubts = self._label(text, options, with_doubts=True)
        return annotations_of(text, _written(text, labels), doubts)

    def _label(self, text: Text, options: Options, with_doubts: bool = False) -> tuple[bytes, Doubts | None]:
        """The labels of the words that are to be marked, end to end."""
        tokens, lexicon = text.tokens, self._tagger.lexicon
        wanted = np.array([token.word is not None for token in tokens])
        if not wanted.any():
            return b"", None
        lines = [line for line in text.lines if line]
        every = np.fromiter(chain.from_iterable(lines), np.int64)
        is_wanted = wanted[every]
        words = [
            (token.word.letters, token.word.written, token.roles) if token.word else ("", b"", b"") for token in tokens
        ]
        layout = Layout.of(words, every[is_wanted])
        own_scores = scores = legal_scores(self._tagger.score([token.form for token in tokens], lines, wanted), layout)
        if options.lexicon:
            confine(scores, layout, (tokens[number].readings for number in every[is_wanted].tolist()))
        if self._adviser:
            advice = np.frombuffer(b"".join(compress(self._adviser.advise(text), is_wanted)), np.uint8)
            scores = scores + _ADVICE_BONUS[advice]
        labels = choose_labels(scores, layout, lexicon)
        doubts = Doubts(own_scores, labels, layout, lexicon) if with_doubts or options.style == Style.HINTS else None
        if options.style != Style.FULL:
            styled = self._styled(labels, layout, options.style, doubts, lambda: _before_pause(text)[is_wanted])
            labels = styles.keeping_written(styled, labels, layout.written)
        return labels.tobytes(), doubts

    def _styled(
        self, labels: Bytes, layout: Layout, style: Style, doubts: Doubts | None, before_pause: Callable[[], Flags]
    ) -> Bytes:
        if style == Style.HINTS and doubts:
            return styles.hints(labels, layout, self._tagger.lexicon, doubts.of_stems)
        if style == Style.PAUSAL:
            return styles.pausal(labels, layout, before_pause())
        return styles.light(labels, layout) if style == Style.LIGHT else styles.without_endings(labels, layout)


def _written(text: Text, labels: bytes) -> Iterator[list[str]]:
    """Each piece's parts, with the marks in them."""
    end = 0
    for typed, line in zip(text.parts, text.lines, strict=True):
        parts = typed.copy()
        for place, number in enumerate(line):
            if word := text.tokens[number].word:
                start, end = end, end + len(word.letters)
                parts[2 * place + 1] = word.write(labels[start:end])
            else:
                parts[2 * place + 1] = text.tokens[number].text
        yield parts


def _before_pause(text: Text) -> Flags:
    """For every token: whether a stop or the end of its line follows, after any closing quotes and brackets."""
    flags = []
    for line in reversed(text.lines):
        is_pause = True
        for number in reversed(line):
            flags.append(is_pause)
            name = text.tokens[number].form.text
            is_pause = name in _PAUSES or (is_pause and name in _CLOSERS)
    return np.array(flags[::-1])
