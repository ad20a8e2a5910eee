import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from conftest import read_csv
from peft import LoraConfig, get_peft_model
from tiny_models import make_tokenizer
from transformers import AutoModelForCausalLM

from diacritics.errors import InputError
from diacritics.hub.catalogue import MODELS, PROMPTS, ModelChoice
from diacritics.hub.prompts import Prompter, cleaned, without_preamble, without_quotes
from diacritics.runs.benchmark import Run
from diacritics.runs.predicting import Progress, Shard
from diacritics.runs.references import References, register_of
from diacritics.systems import blueprint_of
from diacritics.tasks.answers import Answer, plan_batches

TEXTS = ["ذهب الطالب إلى المدرسة في الصباح", "نعم", "كتب الولد الدرس"]


def answers(texts=TEXTS, **options):
    return blueprint_of(ModelChoice(**options)).load().answer(texts)


def predictions(folder):
    return [json.loads(line)["prediction"] for line in Path(folder, "predictions.jsonl").read_text().split("\n")[:-1]]


def test_the_catalogue_is_found_by_label_or_by_id():
    assert sum(not entry.adapter for entry in MODELS.values()) == 13
    assert all(entry.prompt in (*PROMPTS, "search", None) for entry in MODELS.values())
    assert ModelChoice("qwen3.5-4b").entry() == ModelChoice("Qwen/Qwen3.5-4B").entry() == MODELS["Qwen3.5-4B"]
    assert (
        ModelChoice(adapter="Psycodem/qwen3.5-4b-lora-diacritization/30pct").entry() == MODELS["qwen3.5-4b-lora-30pct"]
    )
    assert ModelChoice("Qwen3.5-4B", "mine").entry().prompt is None
    assert not ModelChoice("someone/else").entry().trust_remote_code


def test_the_prompts_are_the_studys_to_the_letter(shared):
    study = (shared / "study.md").read_text()
    for name in ("system", "tashkeel", "no_additions", "moonlight", "fanar", "instruction"):
        for text in filter(None, (PROMPTS[name].system, PROMPTS[name].user)):
            assert "`{}`".format(text.replace("\n", "\\n")) in study


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}", "[system]{S}[user]نص"),
        ("{{ raise_exception('no') if messages[0].role == 'system' }}{{ messages[0].content }}", "{S}\n\nنص"),
        ("{{ messages[-1].content }}{{ '<think>' if enable_thinking is not false }}", "{S}\n\nنص"),
        (None, "{S}\n\nالنص:\nنص\n\nالنص المشكل:\n"),
    ],
)
def test_the_system_prompt_reaches_every_model(template, expected):
    tokenizer = make_tokenizer(TEXTS)
    tokenizer.chat_template = template
    assert Prompter(PROMPTS["system"], tokenizer).render("نص") == expected.format(S=PROMPTS["system"].system)


@pytest.mark.parametrize(
    ("answer", "text", "expected"),
    [
        ("<think>hm\n</think>\n نَعَمْ ", "نعم", "نَعَمْ"),
        ("hm</think>نَعَمْ", "نعم", "نَعَمْ"),
        ("<think>hm, and the limit", "نعم", ""),
        ("النص المشكّل: “نَعَمْ”", "نعم", "نَعَمْ"),
        ('"قَالَ "نَعَمْ"', 'قال "نعم"', 'قَالَ "نَعَمْ"'),
    ],
)
def test_an_answer_is_cleaned_without_losing_the_texts_own_signs(answer, text, expected):
    assert without_quotes(without_preamble(answer, text), text) == expected


def test_a_stop_string_spares_the_texts_own_lines():
    assert cleaned("a\nb\nnote", "a\nb", PROMPTS["fanar"].stop) == ("a\nb", True)


@pytest.mark.parametrize("kind", ["gemma", "gemma-wrapper", "qwen", "qwen-wrapper"])
def test_a_batch_answers_as_its_rows_do_alone(tiny, kind):
    system = blueprint_of(ModelChoice(str(tiny(kind)))).load()
    together = system.answer(TEXTS)
    assert together == [system.answer([text])[0] for text in TEXTS]
    assert len(together[0].text) > len(together[1].text)


@pytest.mark.parametrize("kind", ["gemma", "qwen"])
def test_long_answers_are_those_of_a_plain_generate(tiny, kind):
    from transformers import AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(tiny(kind)), AutoModelForCausalLM.from_pretrained(tiny(kind))
    system = blueprint_of(ModelChoice(str(tiny(kind)), max_new_tokens=140)).load()
    prompt = Prompter(PROMPTS["system"], tokenizer).encode(TEXTS[:1])
    tokens = model.generate(torch.tensor(prompt), max_new_tokens=140, do_sample=False)[0, len(prompt[0]) :]
    assert len(tokens) == 140
    assert system.answer(TEXTS)[0] == system.read(tokens.tolist(), TEXTS[0])


def test_a_batch_is_never_mostly_padding():
    assert plan_batches(["a" * length for length in (30, 2000, 20, 1500, 10, 40)], 3) == [[1, 3], [5, 0, 2], [4]]


def test_a_real_causal_model_gives_the_studys_greedy_answer(pretrained):
    from transformers import AutoTokenizer

    name = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    turns = [{"role": "system", "content": PROMPTS["system"].system}, {"role": "user", "content": TEXTS[1]}]
    inputs = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**inputs, max_new_tokens=8, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    assert answers(model=name, max_new_tokens=8)[1].text == tokenizer.decode(tokens, skip_special_tokens=True).strip()


def test_a_real_seq2seq_model_answers_and_a_cut_is_counted(pretrained):
    name, asked = pretrained("google/flan-t5-small"), ["Translate to German: The house is small.", "Is 2 even?"]
    assert answers(asked, model=name)[0] == answers(asked[:1], model=name)[0]
    assert not answers(asked, model=name)[0].is_cut_off
    assert answers(asked, model=name, max_new_tokens=2)[0] == Answer("Das Haus", is_cut_off=True)


def test_an_adapter_in_a_subfolder_changes_the_answers(tiny):
    base = str(tiny("gemma-wrapper"))
    torch.manual_seed(0)
    config = LoraConfig(target_modules=r".*language_model.*\.(q|up)_proj", init_lora_weights=False, lora_alpha=64)
    get_peft_model(AutoModelForCausalLM.from_pretrained(base), config).save_pretrained("adapters/50pct")
    adapted = answers(model=base, adapter="adapters/50pct", max_new_tokens=8)
    assert adapted == answers(model="adapters/50pct", max_new_tokens=8) != answers(model=base, max_new_tokens=8)
    with pytest.raises(InputError, match="subfolder"):
        answers(model=base, adapter="adapters")
    with pytest.raises(InputError, match="cannot load adapters/50pct"):
        answers(model=str(tiny("gemma")), adapter="adapters/50pct")


def test_repositories_load_from_the_hubs_cache_without_a_network(tiny, cli, monkeypatch, write):
    def snapshot(repository, commit):
        write(f"hub/models--{repository}/refs/main", commit * 40)
        return Path(f"hub/models--{repository}/snapshots", commit * 40)

    shutil.copytree(tiny("qwen-wrapper"), snapshot("Qwen--Qwen3.5-4B", "a"))
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(tiny("qwen")), LoraConfig(target_modules=["q_proj"]))
    adapted.save_pretrained(snapshot("Psycodem--qwen3.5-4b-lora-diacritization", "b") / "50pct")
    monkeypatch.setenv("HF_HUB_CACHE", "hub")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cli("benchmark", "sample", "--model", "qwen3.5-4b-lora-50pct", "--max-new-tokens", 2, "-o", "run")
    settings = json.loads(Path("run/run.json").read_text())["settings"]
    assert (settings["model_checksum"], settings["adapter_checksum"]) == ("a" * 12, "b" * 12)


OWN_CODE = """
import pathlib, torch, transformers
pathlib.Path("it-ran").touch()
class Config(transformers.PreTrainedConfig):
    model_type = "own_tagger"
class Model(transformers.PreTrainedModel):
    config_class = Config
    def __init__(self, config):
        super().__init__(config)
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.post_init()
    def diacritize(self, texts, tokenizer, device, batch_size):
        return [text.replace("ن", "نُ") for text in texts]
"""


def test_a_models_own_code_runs_only_when_allowed(tiny, write):
    from safetensors.torch import save_file

    shutil.copytree(tiny("gemma"), "own")
    save_file({"weight": torch.ones(1)}, "own/model.safetensors")
    write("own/own.py", OWN_CODE)
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    write("own/config.json", json.dumps({"model_type": "own_tagger", "auto_map": classes}))
    with pytest.raises(InputError, match="--trust-remote-code"):
        answers(model="own")
    assert not Path("it-ran").exists()
    assert answers(model="own", trust_remote_code=True)[1].text == "نُعم"


def test_a_killed_run_and_a_sharded_run_both_end_as_a_plain_one(tiny, cli):
    choice, sample = ModelChoice(str(tiny("gemma")), batch_size=1, max_new_tokens=24), References.read("sample")
    for number in (2, 0, 1):
        run = Run(sample, choice, Path("sharded"))
        run.predict(Shard(number, 3))
        assert bool(run.finish()) == (number == 1)

    arguments = [
        "benchmark",
        "sample",
        f"--model={choice.model}",
        "--batch-size=1",
        "--max-new-tokens=24",
        "-o",
        "killed",
    ]
    with subprocess.Popen([sys.executable, "-m", "diacritics", *arguments]) as process:
        while not any(file.stat().st_size for file in Path("killed/progress").glob("*")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    with next(Path("killed/progress").iterdir()).open("ab") as file:
        file.write(b'{"answers": [[3, "\xd9')
    assert "unfinished" in cli("score", "killed", fails=True)
    run = Run(sample, choice, Path("killed"))
    assert 0 < len(run.progress.pending()) < len(sample.paragraphs)
    run.predict()
    outcome = run.finish()
    assert predictions("killed") == predictions("sharded")
    assert read_csv("killed/metrics_summary.csv")[-1]["n_truncated"] == str(sum(outcome.is_cut_off)) != "0"
    with pytest.raises(InputError, match=r"another max_new_tokens \(24, now 512\)"):
        Run(sample, ModelChoice(choice.model, batch_size=1, max_new_tokens=512), Path("killed"))


def test_a_failed_row_is_retried_and_never_saved():
    class Fragile:
        refused = "نعم"

        def answer(self, texts):
            if self.refused in texts:
                raise MemoryError("no room")
            return list(map(Answer, texts))

    progress, system = Progress(Path("progress"), TEXTS, 8), Fragile()
    with pytest.raises(InputError, match=r"1 rows failed.*row 2: MemoryError"):
        progress.predict(system, progress.pending())
    assert progress.pending() == [[1]]
    system.refused = None
    progress.predict(system, progress.pending())
    assert progress.answers() == dict(enumerate(map(Answer, TEXTS)))


def test_a_model_that_cannot_load_fails_the_run_and_leaves_nothing(tiny, cli):
    shutil.copytree(tiny("gemma"), "broken")
    Path("broken/model.safetensors").write_bytes(b"nonsense")
    assert "cannot load broken" in cli("benchmark", "sample", "--model", "broken", "-o", "run", fails=True)
    assert not Path("run").exists()


def test_a_probe_takes_both_registers(study_data):
    assert list(map(register_of, References.read("sadeed-diac-25").probe(5).paragraphs)) == ["CA"] * 3 + ["MSA"] * 2


def test_the_format_search_is_saved_with_the_run(tiny):
    Run(
        References.read("sample").probe(2),
        ModelChoice(str(tiny("gemma")), prompt="search", max_new_tokens=9),
        Path("r"),
    ).predict()
    costs = [float(row["cost"]) for row in read_csv("r/format_search.csv")]
    assert len(costs) == 8 and costs == sorted(costs)
