"""Restore the spelling, punctuation and diacritics of written Arabic, and grade any system that does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from diacritics.api import annotate as annotate
    from diacritics.api import correct as correct
    from diacritics.api import correct_file as correct_file
    from diacritics.api import diacritize as diacritize
    from diacritics.api import diacritize_file as diacritize_file
    from diacritics.api import find_edits as find_edits
    from diacritics.api import punctuate as punctuate
    from diacritics.api import punctuate_file as punctuate_file
    from diacritics.api import restore as restore
    from diacritics.api import restore_file as restore_file
    from diacritics.api import strip as strip
    from diacritics.scoring.correction import score_correction as score_correction
    from diacritics.scoring.punctuation import score_punctuation as score_punctuation
    from diacritics.scoring.score import Score as Score
    from diacritics.scoring.score import score as score
    from diacritics.tasks.annotation import Annotation as Annotation
    from diacritics.tasks.edits import Edit as Edit
    from diacritics.tasks.edits import apply_edits as apply_edits

__version__ = "0.3.0"

_NAMES = {
    "api": "annotate correct correct_file diacritize diacritize_file find_edits punctuate punctuate_file restore"
    " restore_file strip",
    "scoring.correction": "score_correction",
    "scoring.punctuation": "score_punctuation",
    "scoring.score": "Score score",
    "tasks.annotation": "Annotation",
    "tasks.edits": "Edit apply_edits",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that `import diacritics` costs nothing."""
    if name == "__all__":
        return sorted(_HOMES)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
