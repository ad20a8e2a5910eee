"""The study's claims, each checked against whatever figures there are."""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from diacritics.report.protocols import cases, letters_scored
from diacritics.report.published import PUBLISHED
from diacritics.report.results import MEASURED, STUDY_SET, Check, Finding, Measurements, System, Verdict

FEWEST_PARAGRAPHS = 100  # a smaller run is shown, but is no evidence
IN_WIKINEWS = 146  # of SadeedDiac-25's paragraphs. The audit needs both sets, so a test runs it and the report does not

_CLAIMS = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))
_FACTS = PUBLISHED["facts"]
_GEMMA, _QWEN, _SMALL = "gemma-4-e4b", "qwen3.5-4b", "qwen3.5-0.8b"


class _Evidence:
    def __init__(self, found: Measurements) -> None:
        large = {test_set.id for test_set in found.test_sets if test_set.paragraphs >= FEWEST_PARAGRAPHS}
        self.systems = {system.id: system for system in found.systems if system.test_set in large}
        self.protocols = [row for row in found.protocols if row.system in self.systems]
        self.errors = [row for row in found.errors if row.system in self.systems]

    def der(self, system: str, average: str) -> float:
        return getattr(self.systems[system], average).DER_ce


def _check(test: str, holds: bool | None, source: str, systems: list[str], figures: dict[str, float]) -> Check:
    rounded = {name: round(value, 2) for name, value in figures.items()}
    return Check(test=test, holds=holds, source=source, systems=systems, figures=rounded)


def _protocol_confound(evidence: _Evidence) -> Iterator[Check]:
    der = next(case.DER_ce for case in cases() if case.id == "mark-order")
    figures = {f"DER, {name}": der[name] or 0.0 for name in ("sadeed", "corrected")}
    yield _check("The order of marks is charged", der["sadeed"] != der["corrected"], MEASURED, [], figures)
    share = _FACTS["qwen_dropped_percent"]
    yield _check("Paragraphs are left out", share > 0, "study", [f"{_QWEN}-lora-50"], {"% left out": share})
    for row in evidence.protocols:
        scores = {score.protocol: score for score in row.scores}
        if (dropped := scores["sadeed"].dropped) and row.errors_in_dropped is not None:
            figures = {"paragraphs left out": dropped, "% of errors in them": row.errors_in_dropped}
            yield _check("Errors go unseen", row.errors_in_dropped > 0, MEASURED, [row.system], figures)


def _weak_start_gains(evidence: _Evidence) -> Iterator[Check]:
    gemma, qwen = (
        [evidence.der(model, "macro"), *(evidence.der(f"{model}-lora-{share}", "pooled") for share in (10, 30, 50))]
        for model in (_GEMMA, _QWEN)
    )
    gains = {"Qwen's gain, macro to pooled": qwen[0] - qwen[-1], "Gemma's": gemma[0] - gemma[-1]}
    yield _check("The weaker model gains more", qwen[0] - qwen[-1] > gemma[0] - gemma[-1], "study", [], gains)
    early = (qwen[0] - qwen[1]) / (qwen[0] - qwen[-1]) * 100
    yield _check("The first tenth buys most", early > 50, "study", [], {"% of Qwen's gain": early})
    gaps = [behind - ahead for behind, ahead in zip(qwen, gemma, strict=True)]
    figures = dict(zip(("gap at 0% (macro)", "10% (pooled)", "30%", "50%"), gaps, strict=True))
    yield _check("Gemma's lead shrinks", min(gaps) > 0 and gaps == sorted(gaps, reverse=True), "study", [], figures)


def _sentence_endings(evidence: _Evidence) -> Iterator[Check]:
    for system in evidence.systems.values():
        is_baseline = system.source == "study" and system.group == "zero-shot" and not system.registers
        if is_baseline and (rates := system.macro) and rates.DER_noce is not None:
            figures = {"macro DER with endings": rates.DER_ce, "without": rates.DER_noce}
            yield _check("Word endings raise DER", rates.DER_ce > rates.DER_noce, "study", [system.id], figures)
    for row in evidence.errors:
        der = {position.id: position.DER for position in row.positions}
        figures = {"DER there": der["sentence-final"], "at other word ends": der["word-final"]}
        holds = der["sentence-final"] > der["word-internal"]
        figures["inside"] = der["word-internal"]
        yield _check("A sentence's end is worse than the inside", holds, MEASURED, [row.system], figures)


def _classical_harder(evidence: _Evidence) -> Iterator[Check]:
    for system in filter(_has_both_registers, evidence.systems.values()):
        der = {f"{name} DER": system.registers[name].DER_ce for name in ("CA", "MSA")}
        yield _check("CA has the higher DER", der["CA DER"] > der["MSA DER"], system.source, [system.id], der)


def _has_both_registers(system: System) -> bool:
    return system.test_set == STUDY_SET and {"CA", "MSA"} <= system.registers.keys()


def _size_not_binding(evidence: _Evidence) -> Iterator[Check]:
    small = evidence.der(f"{_SMALL}-full", "pooled")
    for rival in (f"{_QWEN}-lora-50", f"{_GEMMA}-lora-50"):
        figures = {"pooled DER, 0.8B in full": small, "4B with LoRA": (large := evidence.der(rival, "pooled"))}
        yield _check("The 0.8B model beats it", small < large, "study", [rival], figures)


def _lora_recovers_most(evidence: _Evidence) -> Iterator[Check]:
    start, lora, full = (evidence.der(_SMALL + method, "macro") for method in ("", "-lora", "-full"))
    yield _check("Full fine-tuning wins", full < lora, "study", [], {"macro DER, full": full, "rank 16": lora})
    margin, stated = lora - full, _FACTS["lora_margin"]
    figures = {"margin": margin, "stated": stated}
    yield _check("The margin is as stated", round(margin, 2) <= stated, "study", [], figures)
    share, stated = (start - lora) / (start - full) * 100, _FACTS["lora_share_percent"]
    figures = {"% of the gain": share, "stated": stated}
    yield _check("The adapter brings at least the stated share", share >= stated, "study", [], figures)


def _fair_comparison(_: _Evidence) -> Iterator[Check]:
    settings = _FACTS["gemma_lora"]
    yield _check("The settings are equal", settings == _FACTS["qwen_lora"], "study", [], settings)
    gemma, qwen = (100 * tuned / total for tuned, total in (_FACTS[f"{n}_attention_layers"] for n in ("gemma", "qwen")))
    figures = {"% of Gemma's layers": gemma, "of Qwen's": qwen}
    yield _check("Attention is adapted as widely", gemma == qwen, "study", [], figures)


def _fixed_denominator(_: _Evidence) -> Iterator[Check]:
    exact, longer = letters_scored("identical"), letters_scored("words-added")
    figures = {"letters counted": exact, "with two words added": longer}
    yield _check("Added words leave it alone", exact == longer, MEASURED, [], dict(figures))


def _no_contamination(_: _Evidence) -> Iterator[Check]:
    yield _check("The stated overlap", None, "study", [], {"% overlap": _FACTS["overlap_percent"]})
    figures = {"paragraphs of the benchmark": _FACTS["interscript_verbatim_paragraphs"]}
    yield _check("Found word for word in the corpus", None, "interscript", [], figures)


def _modern_half_unpublished(_: _Evidence) -> Iterator[Check]:
    figures: dict[str, float] = {"paragraphs found there": IN_WIKINEWS}
    yield _check("None is in the marked WikiNews-2014 set", not IN_WIKINEWS, MEASURED, [], figures)


_CHECKS: dict[str, Callable[[_Evidence], Iterator[Check]]] = {
    "protocol-confound": _protocol_confound,
    "weak-start-gains": _weak_start_gains,
    "sentence-endings": _sentence_endings,
    "classical-harder": _classical_harder,
    "size-not-binding": _size_not_binding,
    "lora-recovers-most": _lora_recovers_most,
    "fair-comparison": _fair_comparison,
    "fixed-denominator": _fixed_denominator,
    "no-contamination": _no_contamination,
    "modern-half-unpublished": _modern_half_unpublished,
}


def _verdict(held: int, tested: int) -> Verdict:
    if not tested:
        return "untested"
    return "supported" if held == tested else "contradicted" if held < tested / 2 else "mixed"


def check_findings(found: Measurements) -> list[Finding]:
    evidence, findings = _Evidence(found), []
    for name, claim in _CLAIMS.items():
        checks = list(_CHECKS[name](evidence))
        decided = [check.holds for check in checks if check.holds is not None]
        held, tested = sum(decided), len(decided)
        findings.append(
            Finding(id=name, **claim, verdict=_verdict(held, tested), held=held, tested=tested, checks=checks)
        )
    return findings
