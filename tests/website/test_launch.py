import re
import shutil
import subprocess

import urllib3
from conftest import ROOT

from diacritics import diacritize
from website.running import TOKEN, answers, free_port, outcome, post, running, wait_until

REPORT = "DiacriticS_Final_Report.pdf"


def test_the_token_is_nowhere_in_the_build(built):
    files = [path for path in (built / "dist").rglob("*") if path.is_file()]
    for_browsers = [path for path in files if path.is_relative_to(built / "dist" / "client")]
    assert {".js", ".html"} <= {path.suffix for path in for_browsers}
    assert not [path for path in files if TOKEN.encode() in path.read_bytes()]
    assert not [path for path in for_browsers if b"DIACRITICS_GPU" in path.read_bytes()]


def test_the_sources_are_typed_and_formatted(built):
    subprocess.run(["npm", "run", "check"], cwd=built, check=True)


def test_the_build_serves_the_report(site):
    response = urllib3.request("GET", f"{site}/{REPORT}")
    assert response.headers["content-type"] == "application/pdf"
    assert response.data == (ROOT / "Reports" / REPORT).read_bytes()


def test_npm_run_dev_brings_a_model_server_and_takes_it_away(built, tmp_path):
    port, log = free_port(), tmp_path / "log"
    command = ["npm", "run", "dev", "--", "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as file, running(built, *command, port=port, log=file) as (url, npm):
        assert post(url, {"text": "كتب الدرس"}).json()["output"] == diacritize("كتب الدرس")
        assert urllib3.request("GET", f"{url}/ar/", timeout=60).status == 200
        assert urllib3.request("GET", f"{url}/{REPORT}", timeout=60).data == (ROOT / "Reports" / REPORT).read_bytes()

        health = re.findall(r"Serving on (\S+) with a token", log.read_text())[0] + "/health"
        assert answers(health)
        npm.terminate()
        wait_until(lambda: not answers(health) and not answers(url))


def test_without_the_python_package_the_site_says_so_and_still_reads_its_env_file(built, tmp_path):
    example = (built / ".env.example").read_text(encoding="utf-8")
    (tmp_path / ".env").write_text("DIACRITICS_RATE_LIMIT=1\n" + example.replace("RATE_LIMIT", "X"), "utf-8-sig")
    command, log = [shutil.which("node"), built / "launch.mjs", "start"], tmp_path / "log"
    with log.open("w") as file, running(tmp_path, *command, log=file, PATH=tmp_path) as (url, _):
        assert outcome(post(url, {"text": "نص"})) == (503, "MODEL_NOT_CONFIGURED")
        assert outcome(post(url, {"text": "نص"})) == (429, "RATE_LIMITED")
    assert 'pip install ".[serve]"' in log.read_text()
