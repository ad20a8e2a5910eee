"""The same predictions under every protocol."""

from diacritics.data.benchmarks import Paragraph
from diacritics.errors import InputError
from diacritics.report.results import ProtocolCase, ProtocolComparison, ProtocolScore, Rates
from diacritics.scoring.counts import Column
from diacritics.scoring.score import PROTOCOLS, Score, score
from diacritics.text.marks import FATHA, KASRA, SHADDA, SUKUN

_SENTENCE = f"شَرَحَ الْمُعَلِّمُ الد{SHADDA}{FATHA}رْسَ".replace(KASRA + SHADDA, SHADDA + KASRA)
_CASES = {
    "identical": ("None", _SENTENCE),
    "wrong-ending": ("The last vowel is wrong", _SENTENCE[:-1] + KASRA),
    "no-sukun": ("Sukun is left out", _SENTENCE.replace(SUKUN, "")),
    "mark-order": ("A vowel is stored before its shadda", _SENTENCE.replace(SHADDA + FATHA, FATHA + SHADDA)),
    "word-dropped": ("A word is dropped", " ".join(_SENTENCE.split()[::2])),
    "words-added": ("Two words are added", _SENTENCE + " مَرَّةً أُخْرَى"),
}


def _attempt(paragraphs: list[Paragraph], protocol: str) -> Score | None:
    """None if the protocol refuses altered text, or drops all of it."""
    rows = [row for row in paragraphs if row.reference or PROTOCOLS[protocol].counts_empty_lines]
    try:
        return score([row.prediction for row in rows], [row.reference for row in rows], protocol)
    except InputError:
        return None


def cases() -> list[ProtocolCase]:
    """One sentence with one change at a time."""

    def der(prediction: str, protocol: str) -> float | None:
        found = _attempt([Paragraph(_SENTENCE, {}, prediction)], protocol)
        return found.metrics()["DER_ce"] if found else None

    return [
        ProtocolCase(
            id=name,
            change=change,
            reference=_SENTENCE,
            prediction=prediction,
            DER_ce={protocol: der(prediction, protocol) for protocol in PROTOCOLS},
        )
        for name, (change, prediction) in _CASES.items()
    ]


def letters_scored(case: str) -> int:
    return int(score([_CASES[case][1]], [_SENTENCE]).counts[0, Column.LETTERS])


def compare_protocols(system: str, paragraphs: list[Paragraph]) -> ProtocolComparison:
    found = {protocol: _attempt(paragraphs, protocol) for protocol in PROTOCOLS}
    scores = [
        ProtocolScore(protocol=name, rates=Rates(**result.metrics()), dropped=result.to_dict()["dropped"])
        if result
        else ProtocolScore(protocol=name, rates=None)
        for name, result in found.items()
    ]
    unseen = None
    if (corrected := found["corrected"]) and (sadeed := found["sadeed"]):
        errors = corrected.counts[:, Column.LETTER_ERRORS]
        unseen = round(100 * errors[sadeed.counts[:, Column.DROPPED] > 0].sum() / max(errors.sum(), 1), 2)
    return ProtocolComparison(system=system, scores=scores, errors_in_dropped=unseen)
