"""Running a model over a test set, into a run folder."""

import hashlib
import platform
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diacritics import __version__
from diacritics.api import load_diacritizer, model_folder
from diacritics.data.benchmarks import BENCHMARKS, Paragraph, locate, read_references
from diacritics.errors import InputError
from diacritics.runs.folder import check_free, write_run
from diacritics.runs.grading import Grades, grade
from diacritics.scoring.corrected import strip_diacritics
from diacritics.scoring.score import protocol_named
from diacritics.scoring.spoken import pick_alternative
from diacritics.tagger.tagger import model_checksum
from diacritics.text.marks import count_vowels

# The DiacriticS study's own figures for SadeedDiac-25 under the corrected protocol, in the order of METRICS.
STUDY_RESULTS: dict[str, dict[str, tuple[float | None, ...]]] = {
    "Gemma 4 E4B + LoRA": {"pooled": (2.81, 2.38, 6.54, 3.96)},
    "Qwen3.5-4B + LoRA": {"pooled": (4.38, 4.07, 8.18, 5.57)},
    "Qwen3.5-0.8B, full fine-tune": {
        "CA": (1.33, 0.73, 4.28, 1.47),
        "MSA": (4.79, 4.43, 10.40, 6.78),
        "mean": (3.06, 2.58, 7.34, 4.12),
        "pooled": (3.36, 2.95, 7.64, 4.38),
    },
    "Qwen3.5-0.8B as a tagger": {
        "CA": (1.22, 0.65, 4.17, 1.43),
        "MSA": (3.92, 3.49, 12.02, 8.21),
        "mean": (2.57, 2.07, 8.09, 4.82),
        "pooled": (2.80, None, None, None),
    },
}


@dataclass(frozen=True)
class Run:
    folder: Path
    model: str
    paragraphs: list[Paragraph]
    grades: Grades
    is_comparable_to_study: bool


def input_of(reference: str) -> str:
    """What a system is given. NFC comes first, or a decomposed hamza would be stripped with the marks."""
    return strip_diacritics(unicodedata.normalize("NFC", pick_alternative(reference)))


def run_benchmark(
    benchmark: str, model: str | None, protocol: str, column: str | None = None, folder: Path | None = None
) -> Run:
    path, keeps_empty_lines = locate(benchmark), protocol_named(protocol).counts_empty_lines
    paragraphs = [row for row in read_references(path, column) if row.reference.strip() or keeps_empty_lines]
    references = "\n".join(row.reference for row in paragraphs)
    if not count_vowels(references):
        raise InputError(f"{benchmark} has no marked Arabic text to serve as the reference")
    diacritizer = load_diacritizer(model)
    name, model_name = (
        path.name.split(".")[0],
        model_folder(model).name if model not in (None, "embedded") else "embedded",
    )
    settings = {
        "benchmark": name,
        "data_checksum": hashlib.sha256(references.encode()).hexdigest()[:12],
        "model": model_name,
        "model_checksum": model_checksum(model_folder(model)),
        "protocol": protocol,
    }
    fingerprint = hashlib.sha256(str(settings).encode()).hexdigest()[:6]
    folder = folder or Path("outputs", f"{name}-{model_name}-{fingerprint}")
    check_free(folder, settings)

    inputs = [input_of(row.reference) for row in paragraphs]
    start = time.perf_counter()
    predictions = diacritizer.mark_texts(inputs)
    seconds = time.perf_counter() - start
    paragraphs = [row._replace(prediction=text) for row, text in zip(paragraphs, predictions, strict=True)]
    grades = grade(paragraphs, protocol)
    description = {
        "settings": settings,
        "version": __version__,
        "python": platform.python_version(),
        "seconds": round(seconds, 2),
        "scores": grades.to_dict(),
    }
    write_run(folder, description, inputs, paragraphs, _summary(model_name, name, grades))
    is_study_set = hashlib.sha256(path.read_bytes()).hexdigest() == BENCHMARKS["sadeed-diac-25"].sha256
    return Run(folder, model_name, paragraphs, grades, is_study_set and protocol == "corrected")


def _summary(model: str, benchmark: str, grades: Grades) -> list[dict[str, Any]]:
    """The rows of `metrics_summary.csv`, under the study's column names."""
    splits = {name: (score, score.metrics()) for name, score in grades.groups.items()}
    if grades.groups:
        splits["MACRO_MEAN"] = grades.pooled, grades.mean()
    splits["pooled"] = grades.pooled, grades.pooled.metrics()
    return [
        {
            "model": model,
            "method": "tagger",
            "split": f"{benchmark}_{name}",
            "n_examples": len(score.counts),
            "n_empty_predictions": score.to_dict()["empty"],
            **metrics,
            "n_altered": score.to_dict()["altered"],
            "signature": score.signature,
        }
        for name, (score, metrics) in splits.items()
    ]
