"""Restore the diacritics of written Arabic, and grade any system that does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from diacritics.api import annotate, diacritize, diacritize_file, strip
    from diacritics.scoring.score import Score, score
    from diacritics.tasks.annotation import Annotation

__version__ = "0.2.0"
__all__ = ["Annotation", "Score", "annotate", "diacritize", "diacritize_file", "score", "strip"]

_HOMES = dict.fromkeys(("annotate", "diacritize", "diacritize_file", "strip"), "api")
_HOMES |= {"score": "scoring.score", "Score": "scoring.score", "Annotation": "tasks.annotation"}


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that `import diacritics` costs nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
