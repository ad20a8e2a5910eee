"""How much the server takes."""

from dataclasses import dataclass

MOST_TEXTS = 100_000  # in a list of texts, or a lexicon
MOST_ANNOTATED = 2_000_000  # characters: a word's details are some twenty times its size


@dataclass(frozen=True)
class Limits:
    megabytes: float = 20  # of one body. A long novel has 2, or 6 where JSON escapes its letters.
    waiting: int = 512  # small requests, and as many large ones
    patience: float = 30  # seconds that a client may be silent for

    @property
    def body_bytes(self) -> int:
        return round(self.megabytes * 10**6)
