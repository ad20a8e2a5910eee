"""The full fine-tune of Qwen3.5-0.8B. Launch with torchrun; docs/fine-tuning.md lists the DIAC_* settings."""

from diacritics.cli.study import finetune_script

if __name__ == "__main__":
    finetune_script("qwen-0.8b-full")
