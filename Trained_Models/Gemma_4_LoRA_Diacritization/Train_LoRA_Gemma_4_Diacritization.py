"""LoRA for gemma-4-E4B-it. Launch with torchrun; docs/fine-tuning.md lists the DIAC_* settings."""

from diacritics.cli.study import finetune_script

if __name__ == "__main__":
    finetune_script("gemma")
