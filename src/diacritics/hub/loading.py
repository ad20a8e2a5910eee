"""Finding and loading a pretrained model and its adapter, from the Hub or from folders."""

import hashlib
import json
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.constants import HF_HUB_OFFLINE
from transformers.utils.hub import cached_file

from diacritics.choices import Decoding
from diacritics.errors import InputError
from diacritics.hub.catalogue import Entry

RUN_CONFIG = "run_config.json"
_ADAPTER_CONFIG = "adapter_config.json"
_is_hub_place = re.compile(r"\w[\w.-]*(?:/[\w.-]+)*", re.ASCII).fullmatch
_CHECKSUMMED = (".safetensors", ".bin", ".json", ".jinja", ".model", ".py")


@contextmanager
def loading(name: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries raise errors of every kind
        if "trust_remote_code" in str(error):
            advice = "if you trust it, pass --trust-remote-code (DIAC_TRUST_REMOTE_CODE=1 when fine-tuning)"
            raise InputError(f"{name} needs to run code of its own: {advice}") from error
        reason = " ".join(str(error).split())[:400]
        raise InputError(f"cannot load {name} as a folder or from the Hub: {reason}") from error


def _repository_and_subfolder(place: str) -> tuple[str, str]:
    if Path(place).is_dir():
        return place, ""
    if not _is_hub_place(place):
        raise InputError(f"there is no model folder {place}")
    parts = place.split("/")
    return "/".join(parts[:2]), "/".join(parts[2:])


def _find_file(place: str, name: str) -> Path | None:
    repository, subfolder = _repository_and_subfolder(place)
    with loading(place):
        found = cached_file(
            repository,
            name,
            subfolder=subfolder,
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=not HF_HUB_OFFLINE,  # offline, what the cache lacks is absent
        )
    return Path(found) if found else None


def _read_json(place: str, name: str) -> dict[str, Any]:
    path = _find_file(place, name)
    with loading(place):
        return json.loads(path.read_text("utf-8")) if path else {}


def resolve(entry: Entry) -> Entry:
    """The entry with nothing left open, for which only small files are fetched."""
    if not _find_file(entry.id, "config.json"):
        base = _read_json(entry.id, _ADAPTER_CONFIG).get("base_model_name_or_path")
        if not base or entry.adapter:
            raise InputError(
                f"{entry.id} is not a trained model: no name that `diacritics models` lists, and no folder or Hub "
                "repository with a model.json or a config.json"
            )
        return resolve(replace(entry, id=entry.base or base, adapter=entry.id))
    if entry.adapter and not _find_file(entry.adapter, _ADAPTER_CONFIG):
        raise InputError(f"{entry.adapter} has no {_ADAPTER_CONFIG}: is the adapter in a subfolder, as in NAME/50pct?")
    tuned = entry.adapter or entry.id
    tuned_with = _read_json(tuned, RUN_CONFIG).get("prompt") if Path(tuned).is_dir() or entry.adapter else None
    if entry.decoding == Decoding.LOCKED and kind_of(entry) != "causal":
        raise InputError(f"only a causal model can be locked, and {entry.label} is a {kind_of(entry)} model")
    if entry.decoding == Decoding.LOCKED and entry.max_new_tokens:
        raise InputError("a locked answer ends with its text, so it takes no --max-new-tokens")
    default = "bare" if kind_of(entry) == "seq2seq" else "system"
    precision = "float32" if entry.precision == "auto" and not torch.cuda.is_available() else entry.precision
    return replace(entry, prompt=entry.prompt or tuned_with or default, precision=precision)


def kind_of(entry: Entry) -> str:
    """`causal`, `seq2seq`, or `tagger`: a model whose own code offers no generation but has a `diacritize` method."""
    config = _read_json(entry.id, "config.json")
    own_classes = config.get("auto_map", {})
    if "AutoModel" in own_classes and not any(name.endswith("LM") for name in own_classes):
        return "tagger"
    with loading(entry.id):
        loaded = transformers.AutoConfig.from_pretrained(entry.id, trust_remote_code=entry.trust_remote_code)
    return "seq2seq" if loaded.is_encoder_decoder else "causal"


def checksum_of(place: str) -> str:
    """A folder's content, or a repository's commit."""
    if not Path(place).is_dir():
        path = _find_file(place, "config.json") or _find_file(place, _ADAPTER_CONFIG)
        assert path, "`resolve` has found one"
        return next(folder.name for folder in path.parents if folder.parent.name == "snapshots")[:12]
    digest = hashlib.sha256()
    for file in sorted(Path(place).iterdir()):
        if file.suffix in _CHECKSUMMED:
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:12]


def settings_of(entry: Entry) -> dict[str, Any]:
    """What two parts of one run must share."""
    settings = {name: value for name, value in asdict(entry).items() if name not in _NO_SETTINGS}
    return settings | {
        "model_checksum": checksum_of(entry.id),
        "adapter_checksum": entry.adapter and checksum_of(entry.adapter),
    }


_NO_SETTINGS = ("label", "id", "adapter", "base", "trust_remote_code")


def load_tokenizer(entry: Entry) -> Any:
    with loading(entry.id):
        tokenizer = transformers.AutoTokenizer.from_pretrained(entry.id, trust_remote_code=entry.trust_remote_code)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def load_model(entry: Entry, device: torch.device | None = None) -> Any:
    """The model with its adapter folded in: on `device`, or else spread over the GPUs that there are."""
    classes: dict[str, Any] = {
        "causal": transformers.AutoModelForCausalLM,
        "seq2seq": transformers.AutoModelForSeq2SeqLM,
        "tagger": transformers.AutoModel,
    }
    kind, is_quantised = kind_of(entry), entry.precision == "nf4"
    if is_quantised and not torch.cuda.is_available():
        raise InputError(f"{entry.label} runs in 4 bits, which needs a GPU: pass --precision bfloat16")
    # Moonlight's own code needs transformers 4, which has another name for the argument.
    dtype = "torch_dtype" if transformers.__version__.startswith("4.") else "dtype"
    options: dict[str, Any] = {
        dtype: "auto" if entry.precision == "auto" else getattr(torch, "bfloat16" if is_quantised else entry.precision),
        "trust_remote_code": entry.trust_remote_code,
    }
    if torch.cuda.is_available():
        options["device_map"] = device or ("cuda" if kind == "tagger" else "auto")
    if entry.attention:
        options["attn_implementation"] = entry.attention
    with loading(entry.id):
        if is_quantised:
            options["quantization_config"] = transformers.BitsAndBytesConfig(
                load_in_4bit=True,
                bnb_4bit_quant_type="nf4",
                bnb_4bit_use_double_quant=True,
                bnb_4bit_compute_dtype=torch.bfloat16,
            )
        model, report = classes[kind].from_pretrained(entry.id, output_loading_info=True, **options)
    if missing := sorted(report["missing_keys"]):  # they would be random
        raise InputError(
            f"{entry.id} is no complete {kind} model: it lacks {len(missing)} weights, such as {missing[0]}"
        )
    return (_with_adapter(model, entry.adapter, merge=not is_quantised) if entry.adapter else model).eval()


def _with_adapter(model: Any, adapter: str, merge: bool) -> Any:
    if not (weights := _find_file(adapter, "adapter_model.safetensors") or _find_file(adapter, "adapter_model.bin")):
        raise InputError(f"{adapter} has an adapter's configuration but not its weights")
    with loading(adapter), warnings.catch_warnings():
        from peft import PeftModel

        warnings.filterwarnings("error", ".*missing adapter keys")  # or the base model would be scored in its place
        adapted = PeftModel.from_pretrained(model, str(weights.parent))
        return adapted.merge_and_unload() if merge else adapted
