"""Each job as a `Change`."""

from dataclasses import replace
from functools import partial

from diacritics.documents.change import Change
from diacritics.tasks.correction import Corrector
from diacritics.tasks.diacritics import Diacritizer, Options
from diacritics.tasks.edits import Reviser
from diacritics.tasks.punctuation import Punctuator


def marking(diacritizer: Diacritizer, options: Options) -> Change:
    return Change(partial(diacritizer.mark_texts, options=options), partial(diacritizer.mark_stream, options=options))


def revising(reviser: Reviser) -> Change:
    return Change(reviser.edit_texts, reviser.edit_stream, across_cues=True)


def restoring(corrector: Corrector, punctuator: Punctuator, diacritize: Change, options: Options) -> Change:
    """A word that the user's lexicon has is spelt as they want it."""
    return revising(replace(corrector, lexicon=options.lexicon)).then(revising(punctuator)).then(diacritize)
