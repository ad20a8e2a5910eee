"""The server on Modal."""

import os
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import modal

from diacritics.cloud.resources import function_options
from diacritics.errors import InputError
from diacritics.hub.catalogue import ModelChoice
from diacritics.server.limits import Limits

if TYPE_CHECKING:
    from fastapi import FastAPI

_MODEL_VARIABLES = "DIACRITICS_MODEL", "DIACRITICS_ADAPTER"
_REQUESTS_AT_ONCE = 64  # in one container; Modal starts another for more
_STARTUP = 1800  # seconds, for a model's download


def web() -> "FastAPI":
    """It runs in the container, so the machine that deploys it needs no `serve` extra."""
    from diacritics.server import app
    from diacritics.server.access import TOKEN_VARIABLE, Access, read_token
    from diacritics.server.models import Models

    if not (token := read_token()):
        raise InputError(f"the URL is public, so {TOKEN_VARIABLE} in the secret diacritics-token must not be empty")
    model, adapter = (os.environ.get(name) or None for name in _MODEL_VARIABLES)
    return app.create_app(Models(ModelChoice(model, adapter)), Access(token), Limits())


def _options(file: str, has_own_model: bool) -> dict[str, Any]:
    project = Path(file).resolve().parents[1] / "pyproject.toml"
    if has_own_model:
        extra = tomllib.loads(project.read_text("utf-8"))["project"]["optional-dependencies"]["serve"]
        return function_options(file, 1, os.environ.get("DIACRITICS_GPU") or "A100-80GB:1", tuple(extra))
    image = (
        modal.Image.debian_slim("3.11")
        .pip_install_from_pyproject(str(project), ["serve"])
        .add_local_python_source("diacritics", ignore=["**/__pycache__"])
    )
    return {"image": image, "include_source": False, "cpu": 2, "timeout": 3600, "secrets": []}


def create_app(file: str) -> tuple[modal.App, Any]:
    """The names that `modal deploy` looks for in the launcher's file."""
    chosen: dict[str, str | None] = {name: os.environ[name] for name in _MODEL_VARIABLES if os.environ.get(name)}
    app, options = modal.App("diacritics-server"), _options(file, bool(chosen))
    options["secrets"].append(modal.Secret.from_name("diacritics-token", required_keys=["DIACRITICS_TOKEN"]))
    endpoint: Any = modal.concurrent(max_inputs=_REQUESTS_AT_ONCE)(modal.asgi_app()(web))
    return app, app.function(**options, env=chosen, startup_timeout=_STARTUP, max_containers=4)(endpoint)
