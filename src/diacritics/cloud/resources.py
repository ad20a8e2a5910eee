"""What the apps share: their image, their volume and their secret."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import modal

from diacritics.errors import InputError

VOLUME = modal.Volume.from_name("diac-outputs", create_if_missing=True)
_OUTPUTS = "/outputs"


def function_options(launcher: str, hours: int, gpu: str, replacements: tuple[str, ...] = ()) -> dict[str, Any]:
    """The environment of `Requirements.txt` in the launcher's checkout, with `replacements` installed over it."""
    checkout = next(folder for folder in Path(launcher).resolve().parents if (folder / "Requirements.txt").is_file())
    pins = re.findall(r"(?m)^\w\S*", (checkout / "Requirements.txt").read_text("utf-8"))
    image = (
        modal.Image.debian_slim("3.11")
        .pip_install(*pins)
        .pip_install_from_pyproject(str(checkout / "pyproject.toml"), ["train"])
        .pip_install(*replacements)
        .env({"DIAC_OUTPUT_ROOT": _OUTPUTS, "PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"})
        .add_local_python_source("diacritics", ignore=["**/__pycache__"])  # by default, data files are left behind
    )
    return {
        "image": image,
        "include_source": False,  # the image has it
        "gpu": gpu,
        "timeout": hours * 3600,
        "volumes": {_OUTPUTS: VOLUME},
        "secrets": [modal.Secret.from_name("huggingface-token", required_keys=["HF_TOKEN"])],
    }


def share_files() -> None:
    """Save this container's files, and see those of the others. Modal also saves them every few seconds."""
    if not modal.is_local():
        VOLUME.commit()
        VOLUME.reload()


def forwarded_variables() -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if name.startswith("DIAC_") and name != "DIAC_OUTPUT_ROOT"
    }


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")


def announce(app: modal.App, call: Any = None) -> None:
    ids = " ".join(filter(None, [app.app_id, call and call.object_id]))
    print(f"Spawned {ids}. It outlives this command only under `modal run --detach`; results go to diac-outputs.")
