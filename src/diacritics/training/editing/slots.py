"""Taking the punctuation out of training text."""

from collections.abc import Iterable
from random import Random

from diacritics.editor.alignment import Slot
from diacritics.text.punctuation import CLOSERS, LABELS, PUNCTUATION, SENTENCE_ENDS

IGNORED = -100  # a label that the loss leaves out
_LABEL_OF = {mark: label for label, mark in enumerate(LABELS) if mark}


def remove_marks(forms: Iterable[str], share: float, random: Random) -> list[Slot]:
    """That share of the marks become labels of the tokens before them."""
    slots: list[Slot] = []
    is_removing = False
    for form in forms:
        before = slots[-1] if slots else Slot("", "")
        if form in _LABEL_OF:
            if before.mark and is_removing:  # the rest of ... or ؟!
                continue
            is_removing = before.form not in PUNCTUATION and random.random() < share
            if is_removing:
                slots[-1] = before._replace(mark=_LABEL_OF[form])
            elif before.form or share < 1:
                slots.append(Slot(form, form))
        elif before.mark and (form in CLOSERS or (form == '"' and PUNCTUATION[before.mark - 1] in SENTENCE_ENDS)):
            slots[-1:] = before._replace(mark=0), Slot(form, form, before.mark)
        else:
            slots.append(Slot(form, form))
    return slots
