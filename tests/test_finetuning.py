import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
import torch
from conftest import ROOT, read_csv
from safetensors.torch import load_file
from tiny_models import make_model

import diacritics
from diacritics.data.writing import write_table
from diacritics.errors import InputError
from diacritics.finetuning import loss
from diacritics.finetuning.contract import Contract, breaches
from diacritics.finetuning.data import load_splits, nested_subset
from diacritics.finetuning.run import run_finetuning
from diacritics.finetuning.settings import read_settings

SCRIPT = ROOT / "Trained_Models/Gemma_4_LoRA_Diacritization/Train_LoRA_Gemma_4_Diacritization.py"
GEMMA = "gemma-4-e4b-lora-diacritization"


def finetune(recipe="gemma"):
    settings = read_settings(recipe)
    folder, rows = run_finetuning(settings)
    return next(settings.model_folder.glob("final_*")), folder, rows


def weights(folder):
    return torch.cat([tensor.flatten() for _, tensor in sorted(load_file(next(folder.glob("*.safetensors"))).items())])


@pytest.mark.parametrize(
    ("recipe", "kind", "modules"),
    [("gemma", "gemma-wrapper", 24), ("qwen", "qwen-wrapper", 25), ("qwen-0.8b-full", "qwen", None)],
)
def test_a_run_goes_from_text_to_the_studys_outputs(variables, tiny, recipe, kind, modules):
    variables(MODEL_ID=tiny(kind), RUN_TAG="t", MAX_STEPS=4, LEARNING_RATE=0.01, SAVE_STEPS=2)
    final, folder, _ = finetune(recipe)
    assert folder == Path("eval_outputs-t")
    rows = read_csv(folder / "metrics_summary.csv")
    assert ",".join(rows[0]).startswith(
        "model,method,split,n_examples,n_empty_predictions,DER_ce,DER_noce,WER_ce,WER_n"
    )
    assert [(row["split"], row["n_examples"]) for row in rows[:5]] == [
        *[("train", "2"), ("test", "3"), ("benchmark_sadeeddiac25", "4")],
        *[("benchmark_sadeeddiac25_CA", "2"), ("benchmark_sadeeddiac25_MSA", "2")],
    ]
    assert list(read_csv(folder / "test_predictions.csv")[0]) == ["input", "reference", "prediction"]
    first, last = (float(row["eval_loss"]) for row in read_csv(folder / "training_log.csv") if row["eval_loss"])
    assert last < first
    assert {path.name for path in folder.glob("*.png")} == {"train_test_loss_curve.png", "performance_comparison.png"}
    config = json.loads((final / "run_config.json").read_text())
    assert (config["effective_batch"], config["micro_batch"], config["accumulation"]) == (8, 2, 4)
    reach = {"modules": modules, "layers": 4, "attention_layers": 4, "feed_forward_layers": 4}
    assert config["adapter_reach"] == (modules and reach)
    assert rows[2]["signature"].split("|")[0] in (final / "README.md").read_text()
    assert diacritics.strip(diacritics.diacritize("ذهب الطالب", model=final)) == "ذهب الطالب"


@pytest.mark.parametrize(("recipe", "kind"), [("gemma", "gemma-wrapper"), ("qwen-0.8b-full", "qwen")])
def test_two_ranks_under_torchrun_give_the_same_update_and_scores_as_one(variables, tiny, recipe, kind):
    # Nine rows: the second step has one row, and so leaves a rank with none.
    variables(MODEL_ID=tiny(kind), RUN_TAG="one", TRAIN_SIZE=9, MAX_STEPS=4, LOG_STEPS=1, BATCH=3, PREDICT_BATCH=1)
    final, folder, _ = finetune(recipe)
    script = SCRIPT if recipe == "gemma" else next(ROOT.glob("Trained_Models/*Full*/Train_*.py"))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc_per_node=2", script]
    subprocess.run(torchrun, env=os.environ | {"DIAC_RUN_TAG": "two"}, check=True)
    assert torch.allclose(weights(final), weights(next(Path().glob("*-two/final_*"))), atol=5e-6)
    for column in ("loss", "grad_norm", "eval_loss"):
        one, two = (
            [float(row[column]) for row in read_csv(f"eval_outputs-{tag}/training_log.csv") if row[column]]
            for tag in ("one", "two")
        )
        assert one == pytest.approx(two, rel=1e-4)
    assert read_csv(folder / "metrics_summary.csv") == read_csv("eval_outputs-two/metrics_summary.csv")
    assert len(list(Path("eval_outputs-two/progress").glob("benchmark*/*.jsonl"))) == 2


def test_training_resumes_from_its_last_whole_checkpoint(variables):
    variables(MAX_STEPS=4, SAVE_STEPS=2)
    final, folder, _ = finetune()
    expected, written = weights(final), Path(GEMMA, "checkpoint-2/optimizer.pt").stat().st_mtime_ns
    shutil.rmtree(final)
    shutil.rmtree(folder)
    Path(GEMMA, "checkpoint-4/trainer_state.json").write_text('{"global_')
    assert torch.equal(weights(finetune()[0]), expected)
    assert Path(GEMMA, "checkpoint-2/optimizer.pt").stat().st_mtime_ns == written
    variables(MAX_STEPS=4, EFFECTIVE_BATCH=4)
    with pytest.raises(InputError, match=r"another effective_batch \(8, now 4\)"):
        finetune()


def test_compare_names_a_breach_and_two_models_keep_their_own_results(variables, tiny, cli):
    variables()
    _, first, _ = finetune("gemma")
    variables(MODEL_ID=tiny("qwen"), EFFECTIVE_BATCH=4, BATCH=1)
    _, second, _ = finetune("qwen")
    assert (first.name, second.name) == ("eval_outputs", "eval_outputs-qwen3.5-4b-lora-diacritization")
    found = json.loads(cli("compare", first, second, "--format", "json"))["contract_breaches"]
    assert found == [f"effective_batch differs: 8 in {first}, 4 in {second}"]


def test_adapters_that_miss_layers_are_a_breach():
    reach = {"layers": 32, "attention_layers": 8, "feed_forward_layers": 32}
    assert breaches({"a": {}, "b": {"adapter_reach": reach}}) == ["the adapters of b reach attention in 8 of 32 layers"]


@pytest.mark.parametrize("kind", ["gemma", "qwen"])
def test_the_loss_and_its_gradients_are_the_models_own(kind, monkeypatch):
    monkeypatch.setitem(loss._LOGITS_AT_ONCE, "cpu", 700)
    model, tokens = make_model(kind, 100), torch.randint(2, 100, (3, 12))
    mask = torch.arange(12) < torch.tensor([[12], [9], [6]])
    labels = tokens.where(mask & (torch.arange(12) > 3), -100)
    own = model(input_ids=tokens, attention_mask=mask, labels=labels).loss
    ours = loss.answer_loss(model, model.lm_head, model.config, tokens, labels) / (labels != -100).sum()
    assert torch.isclose(own, ours)
    for pair in zip(*(torch.autograd.grad(value, list(model.parameters())) for value in (own, ours)), strict=True):
        assert torch.allclose(*pair, atol=1e-4)


def test_subsets_are_the_studys():
    order = list(datasets.Dataset.from_dict({"row": range(1003)}).shuffle(seed=42)["row"])
    assert [nested_subset(1003, share, None, 42) for share in (0.1, 0.3, 0.5)] == [order[:n] for n in (100, 300, 501)]
    assert nested_subset(1003, 1, None, 42) == list(range(1003))
    assert (nested_subset(1003, 1, 7, 42), nested_subset(1003, 0.1, 7, 42)) == (order[:7], order[:100])
    assert [Contract().warmup_steps(rows) for rows in (104_269, 312_809, 521_349, 1_042_697)] == [54, 162, 271, 543]


@pytest.mark.parametrize("as_hub_id", [False, True])
def test_a_data_set_of_the_hubs_shape_keeps_its_splits_and_loses_its_overlaps(
    variables, sentences, as_hub_id, monkeypatch
):
    for split, rows in (("train", [*sentences[:6], None]), ("test", sentences[6:8])):
        path = Path("copy/data", f"{split}-00000-of-00001.parquet")
        write_table(path, ["filename", "input", "output"], [["a", row and diacritics.strip(row), row] for row in rows])
    if as_hub_id:
        load = datasets.load_dataset
        monkeypatch.setattr(datasets, "load_dataset", lambda _: load("copy", cache_dir="cache"))
    variables(TRAIN_DATA="Misraj/Sadeed_Tashkeela" if as_hub_id else "copy")
    splits = load_splits(read_settings("gemma"), [diacritics.strip(sentences[0])], 42)
    assert (splits.train, splits.test) == (sentences[1:6], sentences[6:8])
    assert (splits.counts["blank_rows"], splits.counts["benchmark_overlaps_removed"]) == (1, 1)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DIAC_TRAIN_FRACTON", "0.1", "did you mean DIAC_TRAIN_FRACTION"),
        ("DIAC_TRAIN_FRACTION", "10", "DIAC_TRAIN_FRACTION=10"),
        ("DIAC_TRAIN_FRACTION", "nan", "DIAC_TRAIN_FRACTION=nan"),
        ("DIAC_BATCH", "0", "DIAC_BATCH=0"),
        ("DIAC_GC", "perhaps", "DIAC_GC=perhaps"),
        ("DIAC_RUN_TAG", "../up", "DIAC_RUN_TAG"),
        ("DIAC_ACCUM", "4", "derived"),
        ("WORLD_SIZE", "5", "5 ranks do not divide"),
    ],
)
def test_a_bad_variable_stops_the_script_at_once(name, value, message):
    done = subprocess.run([sys.executable, SCRIPT], env=os.environ | {name: value}, capture_output=True, text=True)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert not list(Path().iterdir())


def test_one_command_runs_a_scaling_curve(variables, cli):
    variables(MAX_STEPS=-1)
    cli("scale", "gemma", "--fractions", "0,0.5", "-o", "curve")
    points = read_csv("curve/scaling_curve.csv")
    assert [(row["fraction"], row["train_rows"], row["n_examples"]) for row in points] == [
        ("0.0", "0", "4"),
        ("0.5", "28", "4"),
    ]
    assert Path("curve/scaling_curve.png").read_bytes().startswith(b"\x89PNG")
