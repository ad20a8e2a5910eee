"""One fine-tuning run on one rank: data, training, and scoring of the saved model."""

import gc
import json
import sys
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import TrainingArguments

from diacritics import __version__
from diacritics.data.files import read_manifest, replacing, write_json
from diacritics.errors import InputError
from diacritics.finetuning.batches import Encoder
from diacritics.finetuning.contract import Contract
from diacritics.finetuning.data import Splits, load_splits
from diacritics.finetuning.evaluation import claim_results_folder, predict_splits, scored_splits, write_results
from diacritics.finetuning.settings import Settings
from diacritics.finetuning.trainer import ContractTrainer, last_checkpoint, training_arguments
from diacritics.hub.catalogue import PROMPTS, Entry, ModelChoice
from diacritics.hub.loading import RUN_CONFIG, checksum_of, kind_of, load_model, load_tokenizer, resolve
from diacritics.hub.prompts import Prompter
from diacritics.runs.folder import changes, is_empty
from diacritics.runs.references import References

FORMAT = 1
_HISTORY = "trainer_state.json"


def run_finetuning(settings: Settings) -> tuple[Path, list[dict[str, Any]]] | None:
    """Train, unless that is done, and score. The first rank returns the folder of results and their summary."""
    contract = settings.contract(torch.cuda.is_available())
    benchmark = References.read(settings.benchmark)
    base = _base_entry(settings, contract)
    args = training_arguments(settings, contract)
    ranks = PartialState()
    splits = load_splits(settings, [row.reference for row in benchmark.paragraphs], contract.seed)
    tokenizer = load_tokenizer(base)
    encoder = Encoder(Prompter(PROMPTS[contract.prompt], tokenizer), tokenizer, contract.max_seq_length)
    rows = encoder.with_room_for_an_answer(splits.train)
    if not rows:
        raise InputError(f"every row's prompt alone fills {contract.max_seq_length} tokens: use shorter paragraphs")
    splits = Splits(rows, splits.test, splits.counts | {"overlong_rows": len(splits.train) - len(rows)})
    terms = json.loads(json.dumps(asdict(contract))) | {"train_rows": len(rows), "train_checksum": splits.checksum()}
    _check_resumable(settings.model_folder, terms | {"base_checksum": checksum_of(base.id)})
    if ranks.is_main_process:
        counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in splits.counts.items())
        print(f"Training on {len(rows)} rows ({counts})", file=sys.stderr)

    final = settings.model_folder / ("final_model" if contract.method == "full" else "final_adapter")
    is_trained = final.is_dir()
    ranks.wait_for_everyone()  # all have seen the folder as it was
    if not is_trained:
        _train(settings, args, base, encoder, tokenizer, splits, terms, final)
        gc.collect()
        torch.cuda.empty_cache()
    config = read_manifest(final / RUN_CONFIG, "fine-tuned model", FORMAT) | {"max_new_tokens": contract.max_new_tokens}

    tuned = replace(
        base,
        **({"id": str(final)} if contract.method == "full" else {"adapter": str(final)}),  # type: ignore[arg-type]
        precision=contract.precision,
    )
    with ranks.main_process_first():
        folder = claim_results_folder(settings, checksum_of(str(final)))
    scored = scored_splits(settings, splits, benchmark, contract.seed)
    progress = predict_splits(scored, tuned, folder, ranks)
    ranks.wait_for_everyone()
    is_first = ranks.is_main_process
    ranks.destroy_process_group()
    if not is_first:
        return None
    history = json.loads((final / _HISTORY).read_text("utf-8"))["log_history"]
    return folder, write_results(scored, progress, folder, final, config, history)


def _base_entry(settings: Settings, contract: Contract) -> Entry:
    choice = ModelChoice(
        model=settings.base_model,
        prompt=contract.prompt,
        # In bfloat16, a full fine-tune's small updates would round away.
        precision="float32" if contract.method == "full" else contract.precision,
        batch_size=settings.predict_batch,
        max_new_tokens=contract.max_new_tokens,
        trust_remote_code=settings.trust_remote_code,
    )
    entry = resolve(choice.entry())
    if entry.adapter or kind_of(entry) != "causal":
        raise InputError(f"DIAC_MODEL_ID={settings.base_model} must be a whole causal language model")
    # An adapter records its base, and must find it from any working directory.
    return replace(entry, id=str(Path(entry.id).resolve())) if Path(entry.id).is_dir() else entry


def _check_resumable(folder: Path, terms: dict[str, Any]) -> None:
    if is_empty(folder):
        return
    earlier = read_manifest(folder / RUN_CONFIG, "fine-tuning run", FORMAT) | {
        "max_new_tokens": terms["max_new_tokens"]
    }
    if changed := changes(earlier, terms):
        raise InputError(f"{folder} was started with another {changed}: set another DIAC_RUN_TAG")


def _train(
    settings: Settings,
    args: TrainingArguments,
    base: Entry,
    encoder: Encoder,
    tokenizer: Any,
    splits: Splits,
    terms: dict[str, Any],
    final: Path,
) -> None:
    contract = settings.contract(torch.cuda.is_available())
    held_out = encoder.with_room_for_an_answer(splits.test[: settings.test_size][: settings.eval_subset])
    trainer = ContractTrainer(load_model(base, args.device), args, contract, encoder, splits.train, held_out)
    config = {
        "format": FORMAT,
        "base_model": base.id,
        "base_checksum": checksum_of(base.id),
        "use_4bit": False,
        **terms,
        "train_data": settings.train_data,
        "train_fraction": settings.train_fraction,
        **splits.counts,
        "steps": args.max_steps,
        "warmup_steps": args.warmup_steps,
        "world_size": args.world_size,
        "micro_batch": -(-contract.effective_batch // (args.world_size * args.gradient_accumulation_steps)),
        "accumulation": args.gradient_accumulation_steps,
        "checkpointing": settings.gc,
        "trained_parameters": trainer.get_num_trainable_parameters(),
        "adapter_reach": trainer.reach,
        "versions": {"diacritics": __version__, **{name: version(name) for name in ("torch", "transformers", "peft")}},
    }
    if args.process_index == 0:
        write_json(settings.model_folder / RUN_CONFIG, config)
    trainer.train(resume_from_checkpoint=last_checkpoint(settings.model_folder))
    if args.process_index == 0:
        with replacing(final) as folder:
            trainer.accelerator.unwrap_model(trainer.model).save_pretrained(folder)
            tokenizer.save_pretrained(folder)
            trainer.state.save_to_json(str(folder / _HISTORY))
            write_json(folder / RUN_CONFIG, config)
    trainer.accelerator.wait_for_everyone()
