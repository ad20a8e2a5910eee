"""The wheel, away from the checkout."""

import subprocess
import sys
import zipfile

from conftest import ROOT

from diacritics import diacritize, restore

OFFLINE_WITHOUT_EXTRAS = """
import socket, sys
sys.path.insert(0, "site")
sys.modules.update(dict.fromkeys(["torch", "onnx", "onnxscript", "pandas", "pyarrow", "openpyxl", "datasets"]))
socket.socket.connect = None
import diacritics.cli
assert "site/diacritics" in diacritics.__file__.replace("\\\\", "/")
diacritics.cli.main()
"""


def test_the_wheel_works_offline_without_extras_and_names_those_it_lacks(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall("site")

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", OFFLINE_WITHOUT_EXTRAS, *arguments], capture_output=True, check=False
        )

    assert run("diacritize", "مرحبا بكم").stdout.decode() == diacritize("مرحبا بكم\n")
    assert run("restore", "ذهب الي المدرسه").stdout.decode() == restore("ذهب الي المدرسه\n")
    assert b"pooled" in run("benchmark", "sample").stdout
    assert b"`train` extra" in run("train").stderr
    assert b"`report` extra" in run("score", "a.xlsx").stderr
