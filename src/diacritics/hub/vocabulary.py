"""A tokenizer's tokens as the bytes that they write."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from diacritics.tasks.lock import Lock, State

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


class Vocabulary:
    """Added tokens other than white space write nothing, and so are never allowed."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.unknown = tokenizer.pad_token_id if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        backend = getattr(tokenizer, "backend_tokenizer", None)
        decoder = backend.decoder.__getstate__().decode() if backend and backend.decoder else ""
        as_bytes = _byte_level if "ByteLevel" in decoder or hasattr(tokenizer, "byte_decoder") else _sentencepiece
        added = {token: own.content for token, own in tokenizer.added_tokens_decoder.items()}
        self._bytes = {token: as_bytes(name) for name, token in tokenizer.get_vocab().items() if token not in added}
        self._bytes |= {token: text.encode() for token, text in added.items() if text.isspace()}
        self._tokens: dict[bytes, list[int]] = {}
        # A letter may have a token of its own and a byte's too, and only the first is ever used.
        for token in sorted(self._bytes, reverse=True):
            self._tokens.setdefault(self._bytes[token], []).append(token)
        self._sorted = sorted(self._tokens)

    def bytes_of(self, token: int) -> bytes:
        return self._bytes.get(token, b"")

    def encode(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def longest_first(self, written: bytes) -> list[int]:
        """Tokens for as much of a few bytes as there are any for."""
        tokens = []
        while end := next((end for end in range(len(written), 0, -1) if written[:end] in self._tokens), 0):
            tokens.append(self._tokens[written[:end]][0])
            written = written[end:]
        return tokens

    def allowed(self, lock: Lock, state: State, start: bytes = b"") -> Iterator[int]:
        """The tokens that the lock takes next. Only prefixes that both it and some token have are followed."""
        yield from self._tokens.get(start, ()) if start else ()
        for byte, after in lock.moves(state).items():
            longer = start + bytes([byte])
            place = bisect_left(self._sorted, longer)
            if place < len(self._sorted) and self._sorted[place].startswith(longer):
                yield from self.allowed(lock, after, longer)


def _sentencepiece(name: str) -> bytes:
    byte = _BYTE_TOKEN.fullmatch(name)
    return bytes.fromhex(byte[1]) if byte else name.replace("▁", " ").encode()


# GPT-2 names the printable bytes by themselves, and the others by the code points from 256 up.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_AS_LATIN_1 = {256 + number: byte for number, byte in enumerate(_UNPRINTABLE)}


def _byte_level(name: str) -> bytes:
    return name.translate(_AS_LATIN_1).encode("latin-1", "replace")
