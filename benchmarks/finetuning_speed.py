"""Our LoRA training beside a plain padded Trainer loop with the study's settings, on the same rows and weights.

    python benchmarks/finetuning_speed.py MARKED_TEXT [MODEL]

Without MODEL, the model is a small random Gemma 4 with the real one's 262,144 tokens.
"""

import json
import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from measure import measure

from diacritics.data.files import read_lines

EFFECTIVE_BATCH, MICRO_BATCH = int(os.environ.get("DIAC_EFFECTIVE_BATCH", 96)), 4
STEPS = 2  # the warm-up's first step has a rate of zero, so both see the same weights


def rows_of(path: str, count: int) -> list[str]:
    return list(islice(filter(str.strip, read_lines(Path(path))), count))


def train(loop: str, text: str, model_id: str, folder: str) -> None:
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import DataCollatorForSeq2Seq, Trainer

    from diacritics.finetuning.batches import Encoder
    from diacritics.finetuning.settings import Settings
    from diacritics.finetuning.trainer import ContractTrainer, training_arguments
    from diacritics.hub.catalogue import PROMPTS, Entry
    from diacritics.hub.loading import load_model, load_tokenizer
    from diacritics.hub.prompts import Prompter

    settings = Settings(recipe_name="gemma", output_root=folder, effective_batch=EFFECTIVE_BATCH, max_steps=STEPS)
    contract = settings.contract(torch.cuda.is_available())
    entry, args = Entry(label="", id=model_id, precision=contract.precision), training_arguments(settings, contract)
    args.save_strategy, args.logging_steps = "no", 1
    model, tokenizer = load_model(entry, args.device), load_tokenizer(entry)
    encoder = Encoder(Prompter(PROMPTS["system"], tokenizer), tokenizer, contract.max_seq_length)
    rows = encoder.with_room_for_an_answer(rows_of(text, 2 * EFFECTIVE_BATCH))[:EFFECTIVE_BATCH]
    if loop == "ours":
        trainer = ContractTrainer(model, args, contract, encoder, rows, [])
    else:
        examples = [
            {"input_ids": tokens, "labels": [-100] * n_prompt + tokens[n_prompt:]}
            for tokens, n_prompt, _ in encoder.encode(rows)
        ]
        lora = {name: getattr(contract, name) for name in ("lora_alpha", "lora_dropout", "target_modules")}
        model = get_peft_model(model, LoraConfig(r=contract.lora_r, task_type="CAUSAL_LM", **lora))
        args.gradient_accumulation_steps, args.max_steps, args.warmup_steps = EFFECTIVE_BATCH // MICRO_BATCH, STEPS, 1
        trainer = Trainer(model, args, DataCollatorForSeq2Seq(tokenizer), examples)
    start = time.perf_counter()
    trainer.train()
    figures = {
        "examples/s": round(STEPS * len(rows) / (time.perf_counter() - start), 3),
        "loss": round(trainer.state.log_history[0]["loss"], 5),
        "GPU MB": torch.cuda.max_memory_allocated() // 10**6 if torch.cuda.is_available() else None,
    }
    print(json.dumps(figures))


def make_gemma(text: str, folder: Path) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from tiny_models import make_model, make_tokenizer

    from diacritics import strip

    rows = rows_of(text, 2000)
    make_tokenizer([*rows, *map(strip, rows)], 8000).save_pretrained(folder)
    sizes = {"hidden_size": 128, "intermediate_size": 512, "head_dim": 64, "global_head_dim": 64, "sliding_window": 512}
    make_model("gemma", 262_144, final_logit_softcapping=30.0, initializer_range=0.02, **sizes).save_pretrained(folder)


def main(text: str, model: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not model:
            make_gemma(text, Path(model := f"{folder}/gemma"))
        for loop in ("plain", "ours"):
            run = measure(__file__, "--loop", loop, text, model, folder, cores=os.cpu_count() or 1)
            print(f"{loop}: {run.output.splitlines()[-1]}, peak {run.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    train(*sys.argv[2:]) if sys.argv[1] == "--loop" else main(*sys.argv[1:])
