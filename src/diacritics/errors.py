"""Mistakes that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input, with a message that names the cause. The command line prints it without a traceback."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around an import: turn a missing library into a message that names the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'run `pip install ".[{extra}]"` in the diacritics checkout'
        raise InputError(f"{purpose} needs the `{extra}` extra ({error.name} is missing): {advice}") from error
