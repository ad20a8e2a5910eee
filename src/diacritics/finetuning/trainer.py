"""transformers' Trainer, on our batches and our loss."""

import json
import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import Trainer, TrainingArguments

from diacritics.errors import InputError
from diacritics.finetuning.adapters import make_trainable
from diacritics.finetuning.batches import IGNORED, Encoder, MicroBatches
from diacritics.finetuning.contract import Contract
from diacritics.finetuning.loss import answer_loss
from diacritics.finetuning.settings import Settings


def training_arguments(settings: Settings, contract: Contract) -> TrainingArguments:
    """Making them also joins the other ranks. What depends on the data is set by `ContractTrainer`."""
    return TrainingArguments(
        output_dir=str(settings.model_folder),
        optim=contract.optimiser,
        learning_rate=contract.lr,
        lr_scheduler_type=contract.schedule,
        weight_decay=contract.weight_decay,
        max_grad_norm=contract.max_grad_norm,
        seed=contract.seed,
        bf16=contract.precision == "bfloat16",
        use_cpu=not torch.cuda.is_available(),
        per_device_train_batch_size=settings.batch or settings.recipe.micro_batch,
        activation_checkpointing=settings.gc,
        activation_checkpointing_kwargs={"use_reentrant": False},
        logging_steps=settings.log_steps,
        logging_first_step=True,
        logging_nan_inf_filter=False,
        save_steps=settings.save_steps,
        save_total_limit=2,
        use_cache=True,  # or the saved model would generate without one; our loss turns it off for itself
        report_to="none",
        disable_tqdm=not sys.stderr.isatty(),
        dataloader_pin_memory=False,
        ddp_find_unused_parameters=False,
        ddp_timeout=6 * 3600,  # ranks wait for one another after scoring their shares
    )


class ContractTrainer(Trainer):
    model: Any
    loss_is_scaled_for_ga = True

    def __init__(
        self,
        model: Any,
        args: TrainingArguments,
        contract: Contract,
        encoder: Encoder,
        rows: list[str],
        held_out: list[str],
    ) -> None:
        self._head, self._config = model.get_output_embeddings(), model.config.get_text_config()
        self._encoder, self._held_out = encoder, held_out
        self._check_loss(model, rows[0])
        model, self._dropout, self.reach = make_trainable(model, contract)
        self.batches = MicroBatches(
            rows, encoder, contract, args.per_device_train_batch_size, args.process_index, args.world_size
        )
        args.gradient_accumulation_steps = self.batches.accumulation
        args.max_steps, args.warmup_steps = contract.steps(len(rows)), contract.warmup_steps(len(rows))
        args._n_gpu = min(args.n_gpu, 1)  # without torchrun, Trainer would split each micro-batch over all GPUs
        super().__init__(model=model, args=args, train_dataset=self.batches)

    @torch.no_grad()
    def _check_loss(self, model: Any, row: str) -> None:
        """Our loss bypasses the model's last step, so it is held against the model's own once."""
        tokens = torch.tensor([self._encoder.encode([row])[0].tokens[-32:]], device=model.device)
        own = float(model(input_ids=tokens, labels=tokens).loss)
        ours = float(answer_loss(model, self._head, self._config, tokens, tokens)) / (tokens.shape[1] - 1)
        if not math.isclose(own, ours, rel_tol=0.02, abs_tol=0.02):
            raise InputError(f"this model computes its logits in a way that is not supported: loss {ours}, not {own}")

    def get_train_dataloader(self) -> DataLoader[Any]:
        return DataLoader(self.batches, collate_fn=lambda batches: batches[0])

    def get_total_train_batch_size(self, args: TrainingArguments) -> int:
        return self.batches.step_size

    def _summed_loss(self, model: Any, batch: dict[str, Any]) -> Tensor:
        with self.accelerator.autocast():
            return answer_loss(model, self._head, self._config, batch["input_ids"], batch["labels"])

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Tensor:
        if self._dropout:
            self._dropout.keys = inputs["keys"]
        # Gradients are averaged over the ranks, and the loss is a mean over the whole step's tokens.
        return self._summed_loss(model, inputs) * (self.args.world_size / inputs["step_answer_tokens"])

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if not math.isfinite(logs.get("loss", 0)):
            raise InputError(f"the loss is not finite at step {self.state.global_step}: lower DIAC_LEARNING_RATE")
        self.state.epoch = self.state.global_step / self.batches.steps_per_epoch
        super().log(logs, start_time)

    def _save_checkpoint(self, *arguments: Any, **options: Any) -> None:
        if self._held_out:
            self.log({"eval_loss": self.held_out_loss()})
        super()._save_checkpoint(*arguments, **options)

    @torch.no_grad()
    def held_out_loss(self) -> float:
        """The mean over tokens, which unlike Trainer's mean over batches is the same at any world size."""
        self.model.eval()
        rows = sorted(self._held_out, key=len)[self.args.process_index :: self.args.world_size]
        totals, size = torch.zeros(2, device=self.args.device), self.args.per_device_train_batch_size
        for start in range(0, len(rows), size):
            batch = self._prepare_inputs(self._encoder.collate(self._encoder.encode(rows[start : start + size])))
            totals += torch.stack([self._summed_loss(self.model, batch), (batch["labels"] != IGNORED).sum()])
        loss, tokens = self.accelerator.reduce(totals, "sum")
        return float(loss / tokens)


def last_checkpoint(folder: Path) -> str | None:
    """The newest that was written whole: its state is its last file."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps[json.loads(state.read_text("utf-8"))["global_step"]] = str(state.parent)
    return steps[max(steps)] if steps else None
