"""The fairness contract: what two fine-tuning runs must share for their scores to compare the models alone."""

from dataclasses import dataclass
from typing import Any

ATTENTION = ("q_proj", "k_proj", "v_proj", "o_proj")
LINEAR_ATTENTION = ("in_proj_qkv", "in_proj_z", "out_proj")  # three in four of Qwen3.5's layers have only these
FEED_FORWARD = ("gate_proj", "up_proj", "down_proj")


@dataclass(frozen=True, kw_only=True)
class Contract:
    """The micro-batch, the number of ranks and checkpointing are no part of it: they do not change the update."""

    method: str = "LoRA"  # or "full"
    lora_r: int | None = 16
    lora_alpha: int | None = 32
    lora_dropout: float | None = 0.05
    target_modules: tuple[str, ...] = (*ATTENTION, *LINEAR_ATTENTION, *FEED_FORWARD)
    effective_batch: int = 96
    epochs: int = 1
    max_steps: int = -1  # a positive number overrides the epochs
    optimiser: str = "adamw_torch"
    lr: float = 2e-4
    schedule: str = "cosine"
    warmup_ratio: float = 0.05
    weight_decay: float = 0.01
    max_grad_norm: float = 1.0
    max_seq_length: int = 1024
    seed: int = 42
    precision: str = "bfloat16"
    prompt: str = "system"
    max_new_tokens: int | None = None  # None: a budget that follows the input

    def steps(self, rows: int) -> int:
        return self.max_steps if self.max_steps > 0 else self.epochs * -(-rows // self.effective_batch)

    def warmup_steps(self, rows: int) -> int:
        """Rounded down, from whole batches, as in the study."""
        steps = self.max_steps if self.max_steps > 0 else self.epochs * (rows // self.effective_batch)
        return max(1, int(self.warmup_ratio * steps))


def breaches(runs: dict[str, dict[str, Any]]) -> list[str]:
    """Where the recorded configurations of fine-tuning runs depart from one another, a sentence for each."""
    if len(runs) < 2:
        return []
    found = []
    for term in (*Contract.__dataclass_fields__, "train_rows", "train_checksum"):
        if len({str(config.get(term)) for config in runs.values()}) > 1:
            found.append(
                f"{term} differs: " + ", ".join(f"{config.get(term)} in {name}" for name, config in runs.items())
            )
    for name, config in runs.items():
        reach = config.get("adapter_reach") or {}
        for part in ("attention", "feed_forward"):
            if reach and reach[f"{part}_layers"] < reach["layers"]:
                found.append(
                    f"the adapters of {name} reach {part} in {reach[f'{part}_layers']} of {reach['layers']} layers"
                )
    return found
