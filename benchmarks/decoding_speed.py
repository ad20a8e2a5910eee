"""Drafted decoding beside `model.generate`, with the same model, prompts, batches and limits.

    python benchmarks/decoding_speed.py MODEL [PARAGRAPHS [TEST_SET]]

The paragraphs are spread over the test set, among those of 100 to 300 characters. Our times include the tagger's.
"""

import sys
import time
from dataclasses import replace

import torch

from diacritics import score
from diacritics.cli.output import print_records
from diacritics.hub.catalogue import PROMPTS, ModelChoice
from diacritics.hub.generation import Generator
from diacritics.hub.loading import load_model, load_tokenizer, resolve
from diacritics.hub.prompts import Prompter
from diacritics.runs.references import References, input_of
from diacritics.tasks.answers import plan_batches


def plain_generate(entry):
    model, tokenizer = load_model(entry), load_tokenizer(entry)
    prompter, ours = Prompter(PROMPTS[entry.prompt], tokenizer), Generator(entry, load_model(entry), tokenizer)

    def answer(texts):
        prompts = prompter.encode(texts)
        inputs = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt").to(model.device)
        budgets = ours._budgets(texts, prompts)
        tokens = model.generate(**inputs, max_new_tokens=max(budgets), do_sample=False)
        rows = tokens[:, inputs["input_ids"].shape[1] :].tolist()
        return [ours.read(row[:budget], text) for row, budget, text in zip(rows, budgets, texts, strict=True)]

    return model, answer


def generator(entry, **changes):
    model = load_model(entry)
    return model, Generator(replace(entry, **changes), model, load_tokenizer(entry)).answer


@torch.inference_mode()
def run(model, answer, texts, batch_size):
    answer(["نعم"])  # loads what is loaded on first use
    passes, answers = [], {}
    with model.register_forward_hook(lambda *_: passes.append(None)):
        start = time.perf_counter()
        for batch in plan_batches(texts, batch_size):
            answers |= zip(batch, answer([texts[row] for row in batch]), strict=True)
        return [answers[row].text for row in range(len(texts))], len(passes), time.perf_counter() - start


def main(name, count="32", test_set="sadeed-diac-25"):
    entry, benchmark = resolve(ModelChoice(name).entry()), References.read(test_set)
    fitting = [row for row in benchmark.paragraphs if 100 <= len(input_of(row.reference)) <= 300]
    chosen = replace(benchmark, paragraphs=fitting).probe(int(count))
    systems = {
        "model.generate": plain_generate(entry),
        "free, drafted": generator(entry),
        "locked": generator(entry, decoding="locked", draft=False),
        "locked, drafted": generator(entry, decoding="locked"),
    }
    rows, references = [], [row.reference for row in chosen.paragraphs]
    for batch_size in (1, 8):
        results = {label: run(*system, chosen.inputs(), batch_size) for label, system in systems.items()}
        _, plain_passes, plain_seconds = results["model.generate"]
        for label, (answers, passes, seconds) in results.items():
            undrafted = results["locked" if label.startswith("locked") else "model.generate"][0]
            rows.append(
                {
                    "batch": batch_size,
                    "decoding": label,
                    "passes": passes,
                    "seconds": round(seconds, 2),
                    "fewer passes": round(plain_passes / passes, 1),
                    "faster": round(plain_seconds / seconds, 1),
                    "same as undrafted": sum(map(str.__eq__, answers, undrafted)),
                    **{name: score(answers, references).to_dict()[name] for name in ("altered", "WER_ce")},
                }
            )
    print_records(rows)


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
