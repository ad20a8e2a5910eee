"""The marks that `punctuate` restores, and which tokens count as them."""

import re

from diacritics.text.tokens import name_of

PUNCTUATION = ".،؟!:؛-"
LABELS = ("", *PUNCTUATION)  # trained models store places in this tuple, so the order is fixed
SENTENCE_ENDS = frozenset(".؟!")
CLOSERS = frozenset(")»")  # a mark goes after these, not before
ENCLOSERS = frozenset('()«»"')
GLUE = "/"  # the name of a hyphen or colon that is part of a word or a time

_may_be_glued = re.compile(r"[-–_:](?<=\S.)\w").search


def glued_places(line: str, parts: list[str]) -> list[int]:
    """Among the tokens that `split_tokens` gave: the hyphens inside a compound, and the colons inside a number."""
    if not _may_be_glued(line):
        return []
    return [
        place // 2
        for place in range(3, len(parts) - 3, 2)
        if parts[place] in "-–_:"
        and not (parts[place - 1] or parts[place + 1])
        and (around := parts[place - 2][0] + parts[place + 2][0]).isalnum()
        and (name_of(parts[place]) == "-" or around.isdecimal())
    ]
