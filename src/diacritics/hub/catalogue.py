"""The catalogue of models and prompts, and what a user may choose on top of it."""

import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from diacritics.choices import Decoding
from diacritics.errors import InputError

SEARCH = "search"  # in place of a prompt's name: try the candidate formats, and keep the best
KEY_VARIABLE = "DIACRITICS_API_KEY"  # for endpoints
PRECISIONS = ("auto", "float32", "bfloat16", "float16", "nf4")


@dataclass(frozen=True, kw_only=True)
class Prompt:
    system: str = ""
    user: str = ""
    plain: str = ""
    stop: Sequence[str] = ()
    is_searched: bool = False


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Everything that decides a pretrained model's answers."""

    label: str
    id: str  # on the Hub, or a folder
    adapter: str | None = None  # likewise; a third part after a Hub id is a subfolder
    base: str | None = None  # the model under `id`, should that prove to be an adapter
    prompt: str | None = None  # None: the one it was tuned with here, else `system`, or `bare` for seq2seq
    precision: str = "auto"  # the checkpoint's own on a GPU, float32 on a CPU
    attention: str | None = None
    batch_size: int = 16
    max_new_tokens: int | None = None  # None: a budget that follows the input
    trust_remote_code: bool = False
    decoding: str = Decoding.FREE
    draft: bool = True


@dataclass(frozen=True)
class ModelChoice:
    """`--model` and its options. What is None is left to the catalogue."""

    model: str | None = None
    adapter: str | None = None
    prompt: str | None = None
    precision: str | None = None
    batch_size: int | None = None
    max_new_tokens: int | None = None
    trust_remote_code: bool | None = None
    decoding: str | None = None
    draft: bool | None = None

    def options(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value is not None and name != "model"}

    def entry(self) -> Entry:
        if self.prompt not in (None, SEARCH, *PROMPTS):
            raise InputError(f"there is no prompt named {self.prompt!r}: choose from {', '.join([*PROMPTS, SEARCH])}")
        if self.precision not in (None, *PRECISIONS):
            raise InputError(f"there is no precision {self.precision!r}: choose from {', '.join(PRECISIONS)}")
        if self.decoding not in (None, *Decoding):
            raise InputError(f"there is no decoding {self.decoding!r}: choose from {', '.join(Decoding)}")
        name = self.model or self.adapter or ""
        entry = _find(name) or Entry(label=label_of(name), id=name)
        if not self.model:
            return replace(entry, **self.options() | {"adapter": entry.adapter})  # type: ignore[arg-type]
        if self.adapter:  # the zero-shot prompt is not the one that an adapter was tuned with
            entry = replace(entry, label=f"{entry.label}+{label_of(self.adapter)}", prompt=None)
        return replace(entry, **self.options())  # type: ignore[arg-type]


def label_of(name: str) -> str:
    """A short name for a Hub id or a folder."""
    path = Path(name).resolve()
    is_vague = path.name.startswith(("final_", "checkpoint-")) or path.name.endswith("pct")
    return f"{path.parent.name}-{path.name}" if is_vague else path.name


def _find(name: str) -> Entry | None:
    if "/" not in name and Path(name).is_dir():
        return None
    return next((e for e in MODELS.values() if name.lower() in (e.label.lower(), (e.adapter or e.id).lower())), None)


_CATALOGUE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
PROMPTS = {name: Prompt(**fields) for name, fields in _CATALOGUE["prompts"].items()}
MODELS = {label: Entry(label=label, **fields) for label, fields in _CATALOGUE["models"].items()}
