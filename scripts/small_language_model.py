"""Train a language model small enough for a CPU until it copies text well, for `benchmarks/decoding_speed.py`.

    python scripts/small_language_model.py CORPUS

It has Gemma 4's architecture and starts from random weights. It learns to copy on a few words at a time, then on whole
paragraphs, then on modern text alone. CORPUS is as for `train_embedded.sh`. Run it again to resume; the result is
outputs/small-language-model/final.
"""

import os
import random
import shutil
from functools import cache
from itertools import islice
from pathlib import Path

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from diacritics import strip
from diacritics.cli import run_alone
from diacritics.data.sources import find_sources
from diacritics.finetuning.run import run_finetuning
from diacritics.finetuning.settings import read_settings
from diacritics.text.convention import unify
from diacritics.text.marks import UNKNOWN
from diacritics.text.tokens import split_tokens
from diacritics.text.words import Word, read_word

RUNS = Path("outputs/small-language-model")
MODERN = ["{}/modern/machine-fushalab.txt.xz", "{}/modern/padt-devtest.txt.xz"]
MIXED = [*MODERN, "{}/classical/tashkeela-processed.txt.xz"]
LABELLED = ["data/labelled/wikipedia.tsv", "data/labelled/news-and-features.txt"]
# Sources, words in a row, rows in a step, steps, learning rate.
STAGES = {
    "phrases": (MIXED, (2, 9), 32, 1000, 3e-3),
    "paragraphs": (MIXED, (6, 64), 8, 2000, 2e-3),
    "modern": ([*MODERN, *LABELLED], (6, 44), 8, 3200, 2e-3),
}
SETTINGS = {
    "OUTPUT_ROOT": RUNS,
    "PROMPT": "plain_blankline",
    "GC": 0,
    "PRECISION": "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32",
    "BENCHMARK": "fadel-val",
    "BENCHMARK_SIZE": 8,
    "TEST_SIZE": 16,
    "TRAIN_EVAL_SAMPLE": 0,
    "LOG_STEPS": 50,
}


def write_random_model(folder: Path, texts: list[str]) -> None:
    """Its tokens are bytes, and letters with their marks and any space before them."""
    tokenizer = Tokenizer(models.BPE())
    letters = pre_tokenizers.Split(Regex(r" ?\P{M}\p{M}*"), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([letters, pre_tokenizers.ByteLevel(False, use_regex=False)])
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=768, special_tokens=["<pad>", "<end>"], initial_alphabet=alphabet)
    tokenizer.train_from_iterator([*texts, *strip(texts)], trainer)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<end>")
    config = transformers.Gemma4TextConfig(
        vocab_size=len(wrapped),
        hidden_size=160,
        intermediate_size=384,
        num_hidden_layers=4,
        num_attention_heads=4,
        num_key_value_heads=4,
        head_dim=32,
        global_head_dim=32,
        hidden_size_per_layer_input=0,
        layer_types=["sliding_attention", "full_attention"] * 2,
        sliding_window=8,
        pad_token_id=0,
        eos_token_id=1,
    )
    torch.manual_seed(0)
    transformers.Gemma4ForCausalLM(config).save_pretrained(folder)
    wrapped.save_pretrained(folder)


@cache
def in_our_convention(token: str) -> str | None:
    """None for a word that lacks a mark."""
    if not (word := read_word(token)):
        return token
    letters, labels = unify(word.letters, word.written)
    return None if UNKNOWN in labels else Word(letters, letters, word.written).write(labels)


def words_of(marked_text: list[str]) -> list[str]:
    lines = (line for source in find_sources(marked_text) for line in islice(source.lines(), 30_000))
    unified = (list(map(in_our_convention, split_tokens(line))) for line in lines)
    return " ".join("".join(parts) for parts in unified if None not in parts).split()


def main(corpus: Path) -> None:
    model, chance = RUNS / "random", random.Random(0)
    for name, (sources, lengths, batch, steps, rate) in STAGES.items():
        words = words_of([source.format(corpus) for source in sources])
        starts = chance.choices(range(len(words)), k=batch * steps + 2500)
        rows = [" ".join(words[start : start + chance.randint(*lengths)]) for start in starts]
        if not model.exists():
            write_random_model(model, rows)
        (RUNS / f"{name}.txt").write_text("\n".join(rows), "utf-8")
        stage = {"MODEL_ID": model, "TRAIN_DATA": RUNS / f"{name}.txt", "RUN_TAG": name, "LEARNING_RATE": rate}
        stage |= {"EFFECTIVE_BATCH": batch, "BATCH": batch // 2, "MAX_STEPS": steps}
        os.environ.update({f"DIAC_{key}": str(value) for key, value in (SETTINGS | stage).items()})
        settings = read_settings("qwen-0.8b-full")
        run_finetuning(settings)
        model = settings.model_folder / "final_model"
    shutil.copytree(model, RUNS / "final", dirs_exist_ok=True)


if __name__ == "__main__":
    main.__doc__ = __doc__
    run_alone(main)
