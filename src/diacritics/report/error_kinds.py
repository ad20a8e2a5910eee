"""An error analysis, cut down to what a report shows."""

from collections import Counter
from typing import Any

from diacritics.data.benchmarks import Paragraph
from diacritics.report.results import Confusion, CostlyWord, Errors, Position, Share, WordPair
from diacritics.scoring.analysis import Analysis

KINDS = ("wrong vowel", "vowel or sukun", "tanween", "shadda", "mark left out", "mark added", "altered word")
_ALL_CONFUSIONS = 400  # above the square of the number of ways to mark a letter
_ROWS, _EXAMPLES, _EXAMPLE_WORDS = 8, 3, 7


def _kind(reference: str, predicted: str) -> str:
    def differ_in(mark: str) -> bool:
        return (mark in reference) != (mark in predicted)

    tests = {
        "altered word": predicted == "word missing",
        "mark left out": predicted == "bare",
        "mark added": reference == "bare",
        "shadda": differ_in("shadda"),
        "tanween": differ_in("tan"),
        "vowel or sukun": differ_in("sukun"),
    }
    return next((kind for kind, applies in tests.items() if applies), "wrong vowel")


def _excerpt(words: list[dict[str, Any]]) -> list[WordPair]:
    """The few words around a paragraph's first error."""
    pairs = [
        WordPair(**word, wrong=bool(word["wrong_letters"]) or not (word["reference"] and word["prediction"]))
        for word in words
    ]
    first = next((place for place, pair in enumerate(pairs) if pair.wrong), 0)
    return pairs[max(first - 2, 0) :][:_EXAMPLE_WORDS]


def analyse(system: str, paragraphs: list[Paragraph], protocol: str) -> Errors:
    """Protocols that do not align letters are analysed as `corrected`."""
    pairs = ((row.prediction, row.reference) for row in paragraphs if row.reference)
    aligning = protocol if protocol.startswith("spoken") else "corrected"
    found = Analysis(pairs, aligning, None, _ALL_CONFUSIONS).to_dict()
    positions = [Position(id=row["letters_at"], share=row["share_of_errors"], **row) for row in found["positions"]]
    confusions = [Confusion(share=row["share_of_errors"], **row) for row in found["confusions"]]
    kinds = Counter({"altered word": sum(row.errors for row in positions if row.id == "inserted words")})
    for row in confusions:
        kinds[_kind(row.reference, row.predicted)] += row.errors
    total = max(kinds.total(), 1)
    return Errors(
        system=system,
        kinds=[Share(id=kind, errors=kinds[kind], share=round(100 * kinds[kind] / total, 2)) for kind in KINDS],
        positions=positions,
        confusions=confusions[:_ROWS],
        costliest_words=[CostlyWord(**row) for row in found["costliest_words"][:_ROWS]],
        examples=[_excerpt(row["words"]) for row in found["worst_paragraphs"][:_EXAMPLES]],
    )
