"""Cutting a pretrained model's vocabulary down to the subwords that some text uses.

A word whose subwords are all kept is cut as before, and the model gives it the same vectors. Other words fall into
smaller subwords, since single letters and bytes always stay.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from torch import nn

from diacritics.data.overlap import in_blocks
from diacritics.errors import InputError

_FIRST_KEPT = 128  # these keep their ids: some models count positions from the padding's
_is_basic = re.compile("(?s)(?:▁|##)?[\0-\u06ff]?(?:</w>)?|<0x..>").fullmatch


def prune_vocabulary(model: Any, tokenizer: Any, words: Mapping[str, int], most: int = 0) -> Any:
    """Shrink the model in place, and return its new tokenizer.

    `words` has each word's count. With `most`, only that many of the subwords that they use are kept, the commonest.
    """
    stored = json.loads(tokenizer.backend_tokenizer.to_str()) if tokenizer.is_fast else {}
    if not stored or stored["model"]["type"] not in ("Unigram", "WordPiece", "BPE"):
        raise InputError("only a fast Unigram, WordPiece or BPE tokenizer can be pruned: leave --prune-vocabulary out")
    pieces: dict[str, int] = tokenizer.get_vocab()
    kept = {number for number, _ in _count_subwords(tokenizer, words).most_common(most or None)}
    kept |= {number for piece, number in pieces.items() if number < _FIRST_KEPT or _is_basic(piece)}
    kept |= {token["id"] for token in stored["added_tokens"]}
    new_ids = {old: new for new, old in enumerate(sorted(_with_parts(kept, stored["model"], pieces)))}
    _prune_model(model, new_ids)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(_pruned_tokenizer(stored, pieces, new_ids))),
        model_max_length=tokenizer.model_max_length,
        model_input_names=tokenizer.model_input_names,
        **tokenizer.special_tokens_map,
    )


def _count_subwords(tokenizer: Any, words: Mapping[str, int]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for block in in_blocks(filter(None, words)):
        texts = [f"{word} {word}" for word in block]  # a text's first word may be cut in another way
        for word, numbers in zip(block, tokenizer(texts, add_special_tokens=False)["input_ids"], strict=True):
            for number in numbers:
                counts[number] += words[word]
    return counts


def _merged(first: str, second: str, model: dict[str, Any]) -> str:
    return first + second.removeprefix(model["continuing_subword_prefix"] or "")


def _with_parts(kept: set[int], model: dict[str, Any], pieces: dict[str, int]) -> set[int]:
    """BPE reaches a subword only through those that it is merged from."""
    parts: dict[int, list[int]] = defaultdict(list)
    for first, second in model.get("merges", ()):
        parts[pieces[_merged(first, second, model)]] += pieces[first], pieces[second]
    new = kept
    while new := {part for number in new for part in parts[number]} - kept:
        kept = kept | new
    return kept


def _pruned_tokenizer(stored: dict[str, Any], pieces: dict[str, int], new_ids: dict[int, int]) -> dict[str, Any]:
    model = stored["model"]
    if model["type"] == "Unigram":
        model["vocab"] = [entry for number, entry in enumerate(model["vocab"]) if number in new_ids]
        model["unk_id"] = new_ids.get(model["unk_id"])
    else:
        model["vocab"] = {piece: new_ids[number] for piece, number in model["vocab"].items() if number in new_ids}
    if "merges" in model:
        model["merges"] = [pair for pair in model["merges"] if pieces[_merged(pair[0], pair[1], model)] in new_ids]
    for token in stored["added_tokens"]:
        token["id"] = new_ids[token["id"]]
    framing = stored["post_processor"] or {}
    for step in framing.get("processors", [framing]):
        for token in step.get("special_tokens", {}).values():
            token["ids"] = [new_ids[number] for number in token["ids"]]
        for name in {"cls", "sep"} & step.keys():
            step[name][1] = new_ids[step[name][1]]
    return stored | {"truncation": None, "padding": None}


def _prune_model(model: Any, new_ids: dict[int, int]) -> None:
    """Rows are taken out of the weights themselves. Resizing would tie an output layer that has weights of its own."""
    rows = torch.tensor(list(new_ids))
    tables = [layer for name, layer in model.named_modules() if "embed_tokens" in name.rpartition(".")[2]]
    layers = {model.get_input_embeddings(), model.get_output_embeddings(), *tables} - {None}
    for weight in {weight for layer in layers for weight in layer.parameters()}:
        weight.data = weight.data[rows]
    for layer in layers:
        if isinstance(layer, nn.Embedding):
            layer.num_embeddings = len(rows)
            layer.padding_idx = None if layer.padding_idx is None else new_ids.get(layer.padding_idx)
        else:
            layer.out_features = len(rows)
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias = model.final_logits_bias[:, rows]

    def renumbered(value: Any) -> Any:
        return list(map(renumbered, value)) if isinstance(value, list) else new_ids.get(value, value)

    configs = [getattr(part, name, None) for part in model.modules() for name in ("config", "generation_config")]
    for config in {id(config): config for config in configs if config is not None}.values():
        for name, value in list(vars(config).items()):
            if name.endswith("_token_id"):
                setattr(config, name, renumbered(value))
            elif name in ("vocab_size", "vocab_size_per_layer_input"):
                setattr(config, name, len(rows))
