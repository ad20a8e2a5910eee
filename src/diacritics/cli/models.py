"""The options that choose a model, and the commands that run the study's models: `benchmark` and `models`."""

from pathlib import Path
from typing import Annotated

import typer

from diacritics.choices import Decoding, Task
from diacritics.cli.grading import EDITING_PANEL, M2, TEST_SETS, AsJson, Protocol, ReferenceColumn, TaskOption
from diacritics.cli.output import print_json, print_records, print_table, warn
from diacritics.errors import InputError

_PANEL = "Pretrained models"

Model = Annotated[
    str | None,
    typer.Option(help="A name that `models` lists, a Hub id, a folder or a URL. By default, the embedded model."),
]
Adapter = Annotated[
    str | None,
    typer.Option(help="A LoRA adapter: a folder, or ORG/NAME[/SUBFOLDER] on the Hub.", rich_help_panel=_PANEL),
]
Prompt = Annotated[str | None, typer.Option(help="A prompt of the catalogue, or `search`.", rich_help_panel=_PANEL)]
Precision = Annotated[str | None, typer.Option(help="auto, float32, bfloat16, float16 or nf4.", rich_help_panel=_PANEL)]
DecodingOption = Annotated[
    Decoding | None,
    typer.Option("--decoding", help="Let the model write freely, or lock it to the text.", rich_help_panel=_PANEL),
]
NoDraft = Annotated[
    bool,
    typer.Option("--no-draft", help="Decode a token at a time, without the tagger's draft.", rich_help_panel=_PANEL),
]
BatchSize = Annotated[
    int | None, typer.Option(min=1, help="Texts in one batch, or requests at once.", rich_help_panel=_PANEL)
]
MaxNewTokens = Annotated[
    int | None, typer.Option(min=1, help="A fixed limit, such as the study's 512.", rich_help_panel=_PANEL)
]
TrustRemoteCode = Annotated[
    bool | None, typer.Option("--trust-remote-code", help="Let the model run code of its own.", rich_help_panel=_PANEL)
]
ShardOption = Annotated[str, typer.Option("--shard", help="This process's part of the run, as in 0/4 to 3/4.")]


def models() -> None:
    """List the catalogue of pretrained models."""
    from diacritics.hub.catalogue import MODELS

    rows = [[entry.label, entry.id, entry.adapter, entry.prompt] for entry in MODELS.values()]
    print_table(["name", "model", "adapter", "prompt"], rows)


def benchmark(
    test_sets: Annotated[
        list[str] | None,
        typer.Argument(
            help=f"{TEST_SETS} of marked text; by default, the first. For correction, a named set or a file of pairs "
            "or of correct text. For punctuation, files of punctuated text."
        ),
    ] = None,
    model: Model = None,
    protocol: Protocol = "corrected",
    reference_column: ReferenceColumn = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The run folder. By default, under outputs/.")
    ] = None,
    probe: Annotated[int, typer.Option(min=0, help="Take only this many paragraphs, from both registers.")] = 0,
    shard: ShardOption = "0/1",
    show: Annotated[int, typer.Option(min=0, help="Also print this many inputs with their predictions.")] = 0,
    as_json: AsJson = False,
    adapter: Adapter = None,
    decoding: DecodingOption = None,
    no_draft: NoDraft = False,
    prompt: Prompt = None,
    precision: Precision = None,
    batch_size: BatchSize = None,
    max_new_tokens: MaxNewTokens = None,
    trust_remote_code: TrustRemoteCode = None,
    task: TaskOption = None,
    m2: M2 = None,
    confidence: Annotated[
        float | None, typer.Option(help="The least that a correction needs.", rich_help_panel=EDITING_PANEL)
    ] = None,
    punctuate: Annotated[
        bool, typer.Option("--punctuate", help="Punctuate after correcting.", rich_help_panel=EDITING_PANEL)
    ] = False,
) -> None:
    """Run a model over a test set, grade it, and write a run folder. For diacritics, the same command again resumes."""
    from diacritics.cli import editing_grades
    from diacritics.hub.catalogue import ModelChoice
    from diacritics.report.published import headline_rows
    from diacritics.runs.benchmark import Run
    from diacritics.runs.editing_benchmark import Editor, run_editor
    from diacritics.runs.editing_sets import EditingSet
    from diacritics.runs.predicting import WHOLE, Shard
    from diacritics.runs.references import References, input_of
    from diacritics.scoring.counts import METRICS

    part, names = Shard.parse(shard), test_sets or []
    task = editing_grades.choose_task(task, [], names, protocol, m2=m2, confidence=confidence, punctuate=punctuate)
    if len(names) > 1 and task != Task.PUNCTUATION:
        raise InputError(f"give one test set: only punctuation takes several, and the task is {task}")
    choice = ModelChoice(
        model,
        adapter,
        prompt,
        precision,
        batch_size,
        max_new_tokens,
        trust_remote_code,
        decoding,
        False if no_draft else None,
    )
    if task != Task.DIACRITICS:
        if part != WHOLE or choice != ModelChoice(model):
            raise InputError(f"--shard and the options of pretrained models are for diacritics, not for {task}")
        texts = EditingSet.read(task, names, reference_column, m2).probe(probe)
        editor = Editor(task, model, confidence, punctuate)
        return editing_grades.show_run(run_editor(texts, editor, output), show, as_json)
    test_set = names[0] if names else "sadeed-diac-25"
    references = References.read(test_set, protocol, reference_column).probe(probe)
    run = Run(references, choice, output)
    run.predict(part)
    if not (outcome := run.finish()):
        waiting = {"folder": str(run.folder), "waiting_for": sum(map(len, run.progress.pending()))}
        message = "This shard is done; {waiting_for} rows of other shards are still missing from {folder}"
        return print_json(waiting) if as_json else print(message.format(**waiting))
    if cut_off := sum(outcome.is_cut_off):
        warn(f"{cut_off} of {len(outcome.paragraphs)} answers were cut off at their token limit")
    if as_json:
        repaired = {"repaired": outcome.repaired.to_dict()} if outcome.repaired else {}
        return print_json(outcome.grades.to_dict() | repaired | {"cut_off": cut_off, "folder": str(run.folder)})
    for paragraph in outcome.paragraphs[:show]:
        print(input_of(paragraph.reference), paragraph.prediction, "", sep="\n")
    both = {run.model: outcome.grades, f"{run.model}, repaired": outcome.repaired}
    print_records([{"model": name, **row} for name, grades in both.items() if grades for row in grades.to_rows()])
    print(outcome.grades.pooled.signature)
    if references.is_the_studys:
        rows = headline_rows()
        print_table(["model", "part", *METRICS], rows, "As the DiacriticS study reports them (not measured here):")
    if test_set == "sample":
        print("The sample is model-labelled and tiny: it shows the tools at work, and is no benchmark.")
    print(f"\nWrote {run.folder}")
