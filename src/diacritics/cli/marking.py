"""The commands that write and remove marks: `diacritize`, `restore` and `strip`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from diacritics.choices import Style
from diacritics.cli.editing import Confidence
from diacritics.cli.models import Adapter, BatchSize, DecodingOption, Model, NoDraft, Precision, Prompt, TrustRemoteCode
from diacritics.cli.rewriting import Column, FormatOption, Inputs, Job, Literal, Output, Threads, json_lines
from diacritics.documents.change import Change
from diacritics.text.marks import remove_common_marks

StyleOption = Annotated[Style, typer.Option(help="Which marks to write.")]
Lexicon = Annotated[Path | None, typer.Option(help="A file of marked words that win over the model.")]
Replace = Annotated[bool, typer.Option("--replace", help="Discard the marks that the text has.")]


def diacritize(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    style: StyleOption = Style.FULL,
    lexicon: Lexicon = None,
    replace: Replace = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="For each line, JSON with its words' confidence and other readings.")
    ] = False,
    kind: FormatOption = None,
    column: Column = None,
    model: Model = None,
    threads: Threads = None,
    adapter: Adapter = None,
    decoding: DecodingOption = None,
    no_draft: NoDraft = False,
    prompt: Prompt = None,
    precision: Precision = None,
    batch_size: BatchSize = None,
    trust_remote_code: TrustRemoteCode = None,
) -> None:
    """Add diacritics to Arabic text, and change nothing else."""
    from diacritics.api import load_lexicon
    from diacritics.hub.catalogue import ModelChoice
    from diacritics.systems import load_diacritizer
    from diacritics.tasks.changes import marking
    from diacritics.tasks.diacritics import Options

    job, options = Job(inputs, text, output, kind, column), Options(replace, style, load_lexicon(lexicon), threads)
    if as_json:
        job.require_plain("--json")
    choice = ModelChoice(
        model, adapter, prompt, precision, batch_size, None, trust_remote_code, decoding, False if no_draft else None
    )
    diacritizer = load_diacritizer(choice)
    if not as_json:
        return job.run(marking(diacritizer, options))
    annotate = partial(diacritizer.annotate_stream, options=options)
    job.stream(lambda chunks: (json_lines(line.to_dict() for line in lines) for lines in annotate(chunks)))


def restore(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    style: StyleOption = Style.FULL,
    lexicon: Lexicon = None,
    replace: Replace = False,
    confidence: Confidence = None,
    kind: FormatOption = None,
    column: Column = None,
    model: Model = None,
    correction_model: Annotated[str | None, typer.Option(help="What --model is to `correct`.")] = None,
    punctuation_model: Annotated[str | None, typer.Option(help="What --model is to `punctuate`.")] = None,
    threads: Threads = None,
    adapter: Adapter = None,
    decoding: DecodingOption = None,
    trust_remote_code: TrustRemoteCode = None,
) -> None:
    """Correct, punctuate and diacritise: from raw Arabic to text that can be read aloud."""
    from diacritics.api import restoring_with

    Job(inputs, text, output, kind, column).run(
        restoring_with(
            replace=replace,
            style=style,
            lexicon=lexicon,
            confidence=confidence,
            model=model,
            correction_model=correction_model,
            punctuation_model=punctuation_model,
            threads=threads,
            adapter=adapter,
            decoding=decoding,
            trust_remote_code=bool(trust_remote_code),
        )
    )


def strip(
    inputs: Inputs = None,
    text: Literal = False,
    output: Output = None,
    kind: FormatOption = None,
    column: Column = None,
) -> None:
    """Remove the marks that `diacritize` writes."""
    stripped = partial(map, remove_common_marks)
    Job(inputs, text, output, kind, column).run(Change(lambda texts: list(stripped(texts)), stripped))
