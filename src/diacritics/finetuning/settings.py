"""The four recipes, and the DIAC_* variables that adjust them."""

import os
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from diacritics.errors import InputError
from diacritics.finetuning.contract import Contract
from diacritics.hub.catalogue import PROMPTS

PREFIX = "DIAC_"


@dataclass(frozen=True)
class Recipe:
    model_id: str
    folder: str
    micro_batch: int
    contract: Contract = field(default_factory=Contract)


_FULL = Contract(method="full", lr=2e-5, lora_r=None, lora_alpha=None, lora_dropout=None, target_modules=())
RECIPES = {
    "gemma": Recipe("google/gemma-4-E4B-it", "gemma-4-e4b-lora-diacritization", 4),
    "qwen": Recipe("Qwen/Qwen3.5-4B", "qwen3.5-4b-lora-diacritization", 8),
    "qwen-0.8b": Recipe("Qwen/Qwen3.5-0.8B", "qwen3.5-0.8b-lora-diacritization", 8),
    "qwen-0.8b-full": Recipe("Qwen/Qwen3.5-0.8B", "qwen3.5-0.8b-full-diacritization", 8, _FULL),
}


class Settings(BaseSettings):
    """Each field is the variable of that name, in capitals after DIAC_. docs/fine-tuning.md explains them."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    recipe_name: str
    run_tag: Annotated[str, Field(pattern=r"^[\w.+-]*$")] = ""
    model_id: str | None = None
    trust_remote_code: bool = False
    output_root: Path = Path()
    train_data: str = "Misraj/Sadeed_Tashkeela"
    train_column: str | None = None
    train_fraction: Annotated[float, Field(gt=0, le=1)] = 1
    train_size: PositiveInt | None = None
    keep_overlaps: bool = False
    test_size: PositiveInt | None = None
    benchmark: str = "sadeed-diac-25"
    benchmark_size: PositiveInt | None = None
    eval_subset: NonNegativeInt = 500
    train_eval_sample: NonNegativeInt = 500
    max_steps: Annotated[int, Field(ge=-1)] = -1
    batch: PositiveInt | None = None
    effective_batch: PositiveInt = Contract.effective_batch
    gc: bool = True
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    precision: Literal["bfloat16", "float32"] | None = None
    prompt: str = Contract.prompt
    max_new_tokens: PositiveInt | None = None
    predict_batch: PositiveInt = 16
    log_steps: PositiveInt = 20
    save_steps: PositiveInt = 200

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.recipe_name]

    @property
    def base_model(self) -> str:
        return self.model_id or self.recipe.model_id

    @property
    def model_folder(self) -> Path:
        return self.output_root / self.tagged(self.recipe.folder)

    def tagged(self, name: str) -> str:
        return f"{name}-{self.run_tag}" if self.run_tag else name

    def contract(self, has_gpu: bool) -> Contract:
        return replace(
            self.recipe.contract,
            effective_batch=self.effective_batch,
            max_steps=self.max_steps or -1,
            lr=self.learning_rate or self.recipe.contract.lr,
            precision=self.precision or ("bfloat16" if has_gpu else "float32"),
            prompt=self.prompt,
            max_new_tokens=self.max_new_tokens,
        )


def read_settings(recipe: str, world_size: int | None = None) -> Settings:
    if recipe not in RECIPES:
        raise InputError(f"there is no recipe {recipe!r}: choose from {', '.join(RECIPES)}")
    _refuse_unknown_variables()
    try:
        settings = Settings(recipe_name=recipe)
    except ValidationError as error:
        faults = (
            f"{PREFIX}{str(fault['loc'][0]).upper()}={fault['input']}: {fault['msg']}" for fault in error.errors()
        )
        raise InputError("; ".join(faults)) from error
    if settings.prompt not in PROMPTS:
        raise InputError(f"{PREFIX}PROMPT={settings.prompt}: choose from {', '.join(PROMPTS)}")
    world_size = world_size or int(os.environ.get("WORLD_SIZE", 1))
    if settings.effective_batch % world_size:
        raise InputError(f"{world_size} ranks do not divide {PREFIX}EFFECTIVE_BATCH={settings.effective_batch}")
    if cache := os.environ.get("HF_CACHE_DIR"):  # the study's name; the libraries read theirs when they are imported
        os.environ |= {"HF_HUB_CACHE": cache, "HF_DATASETS_CACHE": str(Path(cache, "datasets"))}
    return settings


def _refuse_unknown_variables() -> None:
    known = [PREFIX + name.upper() for name in Settings.model_fields if name != "recipe_name"]
    for name, value in os.environ.items():
        if value and name.upper().startswith(PREFIX) and name.upper() not in known:
            if name == f"{PREFIX}ACCUM":
                raise InputError(f"{name} is derived: unset it, and set {PREFIX}BATCH or {PREFIX}EFFECTIVE_BATCH")
            likely = get_close_matches(name.upper(), known, 1, 0)[0]
            raise InputError(f"there is no variable {name}: did you mean {likely}?")
