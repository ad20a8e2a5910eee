"""From the options of `train` to a run: which model learns, and from what."""

import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from diacritics.choices import Task
from diacritics.errors import InputError, needs_extra

if TYPE_CHECKING:
    from diacritics.data.corpus import Corpus
    from diacritics.training.recipe import Recipe
    from diacritics.training.run import TrainingRun

DEFAULT_ENCODERS = {
    Task.DIACRITICS: "UBC-NLP/MARBERTv2",
    Task.PUNCTUATION: "FacebookAI/xlm-roberta-large",
    Task.CORRECTION: "UBC-NLP/AraT5v2-base-1024",
}


class Size(StrEnum):
    embedded = "embedded"
    large = "large"


class Texts(NamedTuple):
    corpus: list[str]
    made: list[Path]
    real: list[Path]
    validation: list[str]
    excluded: list[str]
    excludes_benchmarks: bool


def encoder_of(task: Task, size: Size | None, encoder: str | None, base: Path | None) -> str:
    """The pretrained model of the large size; nothing for the embedded one."""
    from diacritics.tagger.tagger import describe_model

    inherited = describe_model(base, task)["recipe"].get("encoder", "") if base else None
    if inherited is None:
        inherited = encoder or DEFAULT_ENCODERS[task] * (size == Size.large)
    if encoder not in (None, inherited) or size not in (None, Size.large if inherited else Size.embedded):
        raise InputError("--size, --encoder and --init disagree: only the large size has an encoder; --init sets both")
    return inherited


def check_options(task: Task, recipe: "Recipe", texts: Texts) -> None:
    is_large, is_editing = bool(recipe.encoder), task != Task.DIACRITICS
    is_rewriter = is_large and task == Task.CORRECTION
    editing = "--task punctuation and --task correction"
    _refuse(not is_editing, editing, {"exclude": texts.excluded, "no-benchmarks": not texts.excludes_benchmarks})
    pairs = {"pairs": texts.made, "real-pairs": texts.real}
    _refuse(not is_editing, editing, pairs)
    _refuse(is_large and not is_rewriter, "models that correct, which a large punctuator does not", pairs)
    frozen = {"frozen-layers": recipe.frozen_layers}
    _refuse(not is_large, "--size large", frozen | {"prune-vocabulary": recipe.prune_vocabulary})
    _refuse(is_rewriter, "encoders, not for the seq2seq model of --task correction", frozen)
    _refuse(not recipe.prune_vocabulary, "--prune-vocabulary", {"most-subwords": recipe.most_subwords})
    layers = {f"{kind}-layers": getattr(recipe, f"{kind}_layers") for kind in ("encoder", "decoder", "shared")}
    _refuse(not is_rewriter, "--task correction --size large", layers)
    if not is_editing and len(texts.corpus) > 1:
        raise InputError("give one corpus: `diacritics prepare` joins several")
    if is_editing and not (texts.corpus or texts.made or texts.real):
        raise InputError(f"give files or folders of well-edited, punctuated text to learn {task} from")


def _refuse(is_unfit: bool, purpose: str, options: Mapping[str, object]) -> None:
    if is_unfit and (given := [name for name, value in options.items() if value]):
        raise InputError(f"--{given[0]} is for {purpose}")


def parse_weight(text: str) -> tuple[str, float]:
    pattern, _, number = text.rpartition("=")
    try:
        weight = float(number)
    except ValueError:
        weight = math.nan
    if not (pattern and 0 <= weight <= 1000):
        raise InputError(f"--weight takes PATTERN=N, with N from 0 to 1000, such as 'modern/*=6'; not {text!r}")
    return pattern, weight


def tagger_run(texts: Texts, output: Path, recipe: "Recipe", base: Path | None, device: str) -> "TrainingRun":
    from diacritics.data.benchmarks import locate, read_references

    validation = {path.stem: [row.reference for row in read_references(path)] for path in map(locate, texts.validation)}
    if empty := [name for name, references in validation.items() if not any(map(str.strip, references))]:
        raise InputError(f"the validation set {empty[0]} is empty")
    with needs_extra("train", "Training"):
        import onnxscript  # noqa: F401 (the export needs it: better to fail now than after hours)

        from diacritics.training.tagger_run import TaggerRun

    print("Counting readings", file=sys.stderr)
    corpus = _read_corpus(Path(texts.corpus[0] if texts.corpus else "outputs/corpus"), validation)
    return TaggerRun(corpus, output, recipe, base, device, validation)


def _read_corpus(path: Path, validation: dict[str, list[str]]) -> "Corpus":
    from diacritics.data.corpus import MANIFEST, Corpus
    from diacritics.data.prepare import prepare_corpus
    from diacritics.data.sources import find_sources

    if (path / MANIFEST).is_file():
        return Corpus.load(path)
    if not path.exists():
        raise InputError(f"there is no {path}: give marked text, or a folder that `diacritics prepare` wrote")
    sources = ((source.name, source.lines()) for source in find_sources([str(path)]))
    return prepare_corpus(sources, [reference for references in validation.values() for reference in references])


def editor_run(
    task: Task, texts: Texts, output: Path, recipe: "Recipe", base: Path | None, device: str
) -> "TrainingRun":
    from diacritics.training.editing.material import Material

    is_rewriter = bool(recipe.encoder) and task == Task.CORRECTION
    with needs_extra("train", "Training"):
        if is_rewriter:
            from diacritics.training.editing.tashih import TashihRun as Run
        elif recipe.encoder:
            from diacritics.training.editing.naqta import NaqtaRun as Run  # type: ignore[assignment]
        else:
            from diacritics.training.editing.trainer import EditorRun as Run  # type: ignore[assignment]

    excluded = [*texts.excluded, *(_correction_sets_at_hand() if texts.excludes_benchmarks else ())]
    kept_out = ", ".join(dict.fromkeys([*texts.validation, *excluded])) or "no test set"
    print(f"Reading the text, and keeping {kept_out} out of it", file=sys.stderr)
    material = Material.read(texts.corpus, texts.made, texts.real, texts.validation, excluded, is_rewriter)
    return Run(material, output, recipe, base, device)


def _correction_sets_at_hand() -> list[str]:
    from diacritics.data.benchmarks import CORRECTION_SETS, correction_files

    found = []
    for name in CORRECTION_SETS:
        with suppress(InputError):
            correction_files(name)
            found.append(name)
    return found
