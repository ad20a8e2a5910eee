"""The scripts under Tested_Models and Trained_Models: on a real local Slurm, and through Modal's `.local()`."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT, read_csv

from diacritics.errors import InputError
from diacritics.runs.suites import SUITES

pytestmark = pytest.mark.filterwarnings("ignore:.*executing locally")
MODAL_LAUNCHERS = sorted(ROOT.glob("T*_Models/**/modal_*.py"))
JOBS = sorted(ROOT.glob("T*_Models/**/*.sbatch"))
WITHOUT_GPU = ["--gres=none", "--cpus-per-task=1", "--mem=1G"]


def modal_function(suite):
    return runpy.run_path(str(ROOT / f"Tested_Models/modal_config/modal_{suite}.py"))["run_shard"]


def copy_as(tiny, *hub_ids):
    """A folder of that name takes the place of a repository."""
    for hub_id in hub_ids:
        shutil.copytree(tiny("gemma"), hub_id)


@pytest.mark.parametrize("launcher", MODAL_LAUNCHERS, ids=lambda path: path.stem)
def test_modal_finds_each_launchers_entry_point_and_flags(launcher):
    shown = subprocess.check_output([sys.executable, "-m", "modal", "run", launcher, "--help"], text=True)
    flags = (
        ["--probe", "--only", "--shards"] if launcher.stem.removeprefix("modal_") in SUITES else ["--fraction", "--tag"]
    )
    assert all(flag in shown for flag in ["--wait", "--model", *flags])


def test_modal_shards_merge_into_the_studys_files(tiny, study_data, cli):
    copy_as(tiny, "basharalrfooh/Fine-Tashkeel", "Etherll/Tashkeel-350M-v2")
    function, options = modal_function("small_models"), {"name": "small_models", "max_new_tokens": 4}
    assert function.local(1, 2, only="fine-tashkeel", **options) == []
    assert len(function.local(0, 2, only="fine-tashkeel", **options)) == 4
    function.local(only="Tashkeel-350M-v2", **options)
    function.local(only="Tashkeel-350M-v2", probe=2, **options)
    rows = read_csv("small_models_v2/small_models_results.csv")
    assert [row["Model"] for row in rows] == ["Fine-Tashkeel"] * 4 + ["Tashkeel-350M-v2"] * 4
    assert [row["Domain Track"] for row in rows[:3]] == ["MSA (Modern)", "CA (Classical)", "Mean (MSA + CA)"]
    assert [row["n"] for row in read_csv("small_models_v2/small_models_results_probe2.csv")] == ["2", "2", "4", "4"]
    rescored = cli("score", "small_models_v2/preds_Fine-Tashkeel_CA.csv", "sadeed-diac-25", "--json")
    assert json.loads(rescored)["DER_ce"] == float(rows[1]["DER_ce"])


def test_a_model_that_fails_fails_the_suite_after_the_others_have_run(tiny, study_data):
    copy_as(tiny, "basharalrfooh/Fine-Tashkeel", "Etherll/Tashkeel-350M-v2")
    Path("basharalrfooh/Fine-Tashkeel/model.safetensors").unlink()
    with pytest.raises(InputError, match="Fine-Tashkeel: cannot load"):
        modal_function("small_models").local(name="small_models", probe=1, max_new_tokens=2)
    assert {row["Model"] for row in read_csv("small_models_v2/small_models_results_probe1.csv")} == {"Tashkeel-350M-v2"}


def test_the_entry_point_refuses_a_wrong_option_before_it_asks_for_a_gpu():
    main = runpy.run_path(str(ROOT / "Tested_Models/modal_config/modal_fanar.py"))["main"]
    with pytest.raises(SystemExit, match="Fanar-1-9B-Instruct"):
        main(only="fanr")


def test_modal_fine_tunes(variables):
    variables()
    launcher = runpy.run_path(
        str(ROOT / "Trained_Models/Qwen_3_5_0_8B_Full_FineTune/modal_config/modal_qwen_08b_full.py")
    )
    launcher["train"].local("qwen-0.8b-full", 1, {"DIAC_RUN_TAG": "cloud"})
    assert read_csv("eval_outputs-cloud/metrics_summary.csv")[0]["method"] == "full"


@pytest.fixture(scope="module")
def slurm_conf():
    if not shutil.which("sbatch") or not shutil.which("slurmd", path=f"{os.defpath}:/usr/sbin"):
        pytest.skip("needs slurmctld, slurmd and munge")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # a socket's path must be short
        script = ROOT / "scripts/slurm/local_cluster.sh"
        try:
            subprocess.run([script, "start", folder], check=True)
            yield f"{folder}/slurm.conf"
        finally:
            subprocess.run([script, "stop", folder], check=True)


@pytest.fixture
def sbatch(slurm_conf, tmp_path):
    def submit(*arguments):
        environment = os.environ | {
            "SLURM_CONF": slurm_conf,
            "DIAC_OUTPUT_ROOT": str(tmp_path),
            "VIRTUAL_ENV": sys.prefix,
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "GLOO_SOCKET_IFNAME": "lo",
        }
        logs = [f"--output={tmp_path}/%j.log", f"--error={tmp_path}/%j.log"]
        command = ["sbatch", *WITHOUT_GPU, *logs, *map(str, arguments)]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600)
        assert not done.returncode, done.stderr + "".join(log.read_text() for log in tmp_path.glob("*.log"))

    return submit


def test_slurm_accepts_every_job_and_each_names_a_real_script(sbatch):
    assert len(JOBS) == 21
    for job in JOBS:
        sbatch("--test-only", job)
        assert (ROOT / next(word for word in job.read_text().split() if word.endswith(".py"))).is_file()


def test_a_slurm_array_merges_into_one_folder(sbatch, tiny, study_data):
    job = "Tested_Models/ibex_config/run_gemma_qwen_test.sbatch"
    sbatch("--wait", "--array=1-2", job, "--model", tiny("qwen"), "--max-new-tokens", 4)
    (row,) = read_csv("sadeed_outputs/results.csv")
    assert int(row["scored"]) == len(read_csv("sadeed_outputs/tiny-qwen__preds.csv")) + 1 > 16
    assert len(list(Path("sadeed_outputs/tiny-qwen/progress").iterdir())) == 2


@pytest.mark.parametrize(("job", "tag", "ranks"), [("50pct", "50pct", 1), ("multinode", "100pct", 2)])
def test_a_training_job_runs_on_slurm(sbatch, variables, job, tag, ranks):
    variables()
    sbatch("--wait", f"Trained_Models/Gemma_4_LoRA_Diacritization/ibex_config/run_gemma_lora_{job}.sbatch")
    training = json.loads(Path(f"eval_outputs-{tag}/run.json").read_text())["training"]
    assert (training["world_size"], training["effective_batch"]) == (ranks, 8)
