"""The `serve` command."""

import gc
import sys
from typing import Annotated

import typer

from diacritics.cli.models import Adapter, BatchSize, DecodingOption, Model, NoDraft, Precision, Prompt, TrustRemoteCode
from diacritics.cli.output import warn
from diacritics.errors import needs_extra
from diacritics.server.limits import Limits

_SWITCH_INTERVAL = 0.0005  # seconds; by default, a small request may wait 5 ms for a large one at each of its steps


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="With 0, any that is free.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    allow_anonymous: Annotated[
        bool, typer.Option("--allow-anonymous", help="Serve other machines even without a token.")
    ] = False,
    model: Model = None,
    punctuation_model: Annotated[str | None, typer.Option(help="A folder. By default, the embedded one.")] = None,
    correction_model: Annotated[str | None, typer.Option(help="A folder. By default, the embedded one.")] = None,
    threads: Annotated[int, typer.Option(min=1, help="Cores that one large request may use.")] = 1,
    max_megabytes: Annotated[float, typer.Option(min=0.001, max=1000, help="The largest body.")] = Limits.megabytes,
    max_waiting: Annotated[
        int, typer.Option(min=1, help="Small requests that may wait, and as many large ones.")
    ] = Limits.waiting,
    adapter: Adapter = None,
    decoding: DecodingOption = None,
    no_draft: NoDraft = False,
    prompt: Prompt = None,
    precision: Precision = None,
    batch_size: BatchSize = None,
    trust_remote_code: TrustRemoteCode = None,
) -> None:
    """Answer over HTTP. If DIACRITICS_TOKEN is set, clients must send it as a bearer token."""
    from diacritics.hub.catalogue import ModelChoice

    with needs_extra("serve", "The server"):
        from diacritics.server.access import Access, read_token
        from diacritics.server.app import create_app
        from diacritics.server.listening import create_server, listen, reserving
        from diacritics.server.models import Models

    access, limits = Access(read_token(), allow_anonymous), Limits(max_megabytes, max_waiting)
    if access.token and allow_anonymous:
        warn("--allow-anonymous does nothing, because a token is set")
    choice = ModelChoice(
        model, adapter, prompt, precision, batch_size, None, trust_remote_code, decoding, False if no_draft else None
    )
    with reserving(host, port, access) as listener:
        app = create_app(Models(choice, punctuation_model, correction_model, threads), access, limits)
        gc.freeze()  # collections need not walk through the models
        sys.setswitchinterval(_SWITCH_INTERVAL)
        url = listen(listener)
        print(f"Serving on {url} {'with' if access.token else 'without'} a token; docs at {url}/docs", flush=True)
        create_server(app, limits).run([listener])
