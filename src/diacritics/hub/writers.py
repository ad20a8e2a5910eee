"""One answer as it is written, a token at a time: freely, or locked to its text."""

from collections.abc import Callable, Container

from torch import Tensor

from diacritics.hub.vocabulary import Vocabulary
from diacritics.tasks.answers import Answer
from diacritics.tasks.lock import Lock, State

_TOKENS_BETWEEN_STOP_CHECKS = 8


class Writer:
    def __init__(self, budget: int) -> None:
        self.tokens: list[int] = []
        self._budget, self._has_ended = budget, False

    @property
    def room(self) -> int:
        """How many more tokens it may take."""
        return 0 if self._has_ended else self._budget - len(self.tokens)

    def write(self, best: int, scores: Tensor) -> int:
        """Take the next token, given the model's scores and the best by them."""
        raise NotImplementedError

    def answer(self) -> Answer:
        raise NotImplementedError


class FreeWriter(Writer):
    def __init__(self, budget: int, ends: Container[int], read: Callable[[list[int]], Answer], has_stops: bool) -> None:
        super().__init__(budget)
        self._ends, self._read, self._has_stops = ends, read, has_stops

    def write(self, best: int, scores: Tensor) -> int:
        self.tokens.append(best)
        is_check_due = self._has_stops and len(self.tokens) % _TOKENS_BETWEEN_STOP_CHECKS == 0
        self._has_ended = best in self._ends or (is_check_due and not self.answer().is_cut_off)
        return best

    def answer(self) -> Answer:
        return self._read(self.tokens)


class LockedWriter(Writer):
    def __init__(self, budget: int, lock: Lock, vocabulary: Vocabulary) -> None:
        super().__init__(budget)
        self._lock, self._vocabulary, self._state, self._written = lock, vocabulary, State(), bytearray()
        self._has_ended = not lock.bare

    def write(self, best: int, scores: Tensor) -> int:
        """The vocabulary is searched only when the model's own choice is refused."""
        token = best
        if not self._take(token):
            if self._lock.may_end(self._state):  # the model could add a mark, and would rather do something else
                self._has_ended = True
            elif allowed := self._allowed():
                self._take(token := allowed[int(scores[allowed].argmax())])
            else:
                token = self._skip()
        self.tokens.append(token)
        self._has_ended = self._has_ended or self._lock.must_end(self._state)
        return token

    def _take(self, token: int) -> bool:
        """An answer may open with a space, which is how SentencePiece starts a text."""
        written = self._vocabulary.bytes_of(token)
        own = written if self.tokens else written.removeprefix(b" ")
        if not (written and (after := self._lock.after(self._state, own))):
            return False
        self._state = after
        self._written += own
        return True

    def _allowed(self) -> list[int]:
        starts = (b"",) if self.tokens else (b"", b" ")
        return sorted({token for start in starts for token in self._vocabulary.allowed(self._lock, self._state, start)})

    def _skip(self) -> int:
        """Write a character that the vocabulary cannot."""
        while True:
            byte, self._state = next(iter(self._lock.moves(self._state).items()))
            self._written.append(byte)
            if not self._state.pending:
                return self._vocabulary.unknown

    def answer(self) -> Answer:
        whole = self._written[: len(self._written) - len(self._state.pending)]
        return Answer(whole.decode(errors="surrogatepass"), is_cut_off=not self._lock.may_end(self._state))
