"""What punctuators and correctors learn from, and are validated on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from diacritics.choices import Task
from diacritics.data.overlap import LeakFilter
from diacritics.data.pairs import read_pairs
from diacritics.data.prose import Prose, read_prose
from diacritics.data.sources import TextSource, find_sources
from diacritics.editor.alignment import forms_in
from diacritics.editor.rewrites import sentence_pairs
from diacritics.runs.editing_sets import INPUT, EditingSet, running_lines
from diacritics.scoring.correction import score_correction
from diacritics.scoring.editing import checksum_of
from diacritics.scoring.punctuation import remove_punctuation, score_punctuation
from diacritics.tasks.edits import Reviser

Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class _Corrections(TextSource):
    pairs: Pairs = ()

    def lines(self) -> Iterator[str]:
        return (line for _, correction in self.pairs for line in (correction, ""))


class Material(NamedTuple):
    prose: Prose
    made: Pairs  # errors that were written on request
    real: Pairs  # errors of real writers
    validation: dict[str, Pairs]

    @classmethod
    def read(
        cls,
        prose: Sequence[str],
        made: Sequence[Path] = (),
        real: Sequence[Path] = (),
        validation: Sequence[str] = (),
        excluded: Sequence[str] = (),
        in_sentences: bool = False,
    ) -> "Material":
        """Prose and made pairs lose whatever shares six words in a row with the validation or the excluded sets.

        Real pairs come with their makers' own split, and the essays of one set share the words of their assignment.
        `in_sentences` cuts all pairs into sentences, and filters those. Without prose, the corrections serve as it.
        """
        sets = [EditingSet.read(Task.CORRECTION, [name]) for name in (*validation, *excluded)]
        pairs = [[(row.fields[INPUT], row.reference) for row in own.paragraphs] for own in sets]
        texts = list(chain.from_iterable(chain.from_iterable(pairs)))
        made_pairs, real_pairs = _read_pairs(made), _read_pairs(real)
        if in_sentences:
            made_pairs, real_pairs = list(sentence_pairs(made_pairs)), list(sentence_pairs(real_pairs))
            real_pairs = _without_leaks(real_pairs, texts)
        made_pairs = _without_leaks(made_pairs, texts)
        validated = {own.name: own_pairs for own, own_pairs in zip(sets[: len(validation)], pairs, strict=False)}
        sources = find_sources(prose) or [_Corrections("corrections", None, pairs=[*made_pairs, *real_pairs])]
        return cls(read_prose(sources, texts, holds_out=bool(prose)), made_pairs, real_pairs, dict(validated))

    def checksum(self) -> str:
        return checksum_of([self.prose.checksum(), repr(self.made), repr(self.real)])

    def describe(self) -> dict[str, Any]:
        return {"sources": self.prose.sizes(), "made_pairs": len(self.made), "real_pairs": len(self.real)}

    def validate_punctuation(self, punctuator: Reviser, most_characters: int = 40_000) -> dict[str, float]:
        """On the start of each source's held-out documents."""
        texts = ("\n\n".join(own)[:most_characters] for own in self.prose.held_out["validation"].values())
        return validate_marks(punctuator, texts)

    def validate_correction(self, corrector: Reviser) -> dict[str, float]:
        figures: dict[str, float] = {}
        for name, pairs in self.validation.items():
            sources, references = [source for source, _ in pairs], [reference for _, reference in pairs]
            scores = score_correction(sources, corrector.edit_texts(sources), references).to_dict()
            figures |= {f"{figure} {name}": scores[figure] for figure in ("F0.5", "errors_removed", "clean_changed")}
        return figures


def validate_marks(punctuator: Reviser, texts: Iterable[str]) -> dict[str, float]:
    if not (lines := [line for text in texts for line in running_lines(text.split("\n"))]):
        return {}
    scores = score_punctuation(punctuator.edit_texts(list(map(remove_punctuation, lines))), lines).to_dict()
    return {name: scores[name] for name in ("any_F1", "full_stop_F1", "comma_F1")}


def _read_pairs(paths: Sequence[Path]) -> list[tuple[str, str]]:
    """A source of invisible characters alone is an empty row."""
    return [pair for path in paths for pair in read_pairs(path) if forms_in(pair[0])]


def _without_leaks(pairs: Pairs, test_texts: Sequence[str]) -> list[tuple[str, str]]:
    leaks = LeakFilter(test_texts).leaks([" . ".join(pair) for pair in pairs])
    return [pair for number, pair in enumerate(pairs) if number not in leaks]
