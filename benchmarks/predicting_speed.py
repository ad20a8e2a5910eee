"""Our batched prediction beside the study's loop of one paragraph at a time, with the same model and limit.

python benchmarks/predicting_speed.py [MODEL [PARAGRAPHS [MAX_NEW_TOKENS]]]
"""

import sys
import time

import torch

from diacritics.hub.catalogue import PROMPTS, ModelChoice
from diacritics.hub.generation import Generator
from diacritics.hub.loading import load_model, load_tokenizer, resolve
from diacritics.hub.prompts import Prompter, without_preamble, without_quotes
from diacritics.runs.references import References
from diacritics.tasks.answers import plan_batches


@torch.inference_mode()
def main(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct", count: str = "16", limit: str = "128") -> None:
    entry = resolve(ModelChoice(name, max_new_tokens=int(limit)).entry())
    model, tokenizer = load_model(entry), load_tokenizer(entry)
    texts = References.read("fadel-val").probe(int(count)).inputs()
    generator, prompter = Generator(entry, load_model(entry), tokenizer), Prompter(PROMPTS[entry.prompt], tokenizer)

    start, ours = time.perf_counter(), {}
    for batch in plan_batches(texts, entry.batch_size):
        ours |= zip(batch, generator.answer([texts[row] for row in batch]), strict=True)
    middle, same = time.perf_counter(), 0
    for row, text in enumerate(texts):
        inputs = tokenizer(prompter.render(text), return_tensors="pt").to(model.device)
        tokens = model.generate(**inputs, max_new_tokens=int(limit), do_sample=False)[0, inputs["input_ids"].shape[1] :]
        answer = tokenizer.decode(tokens, skip_special_tokens=True)
        same += without_quotes(without_preamble(answer, text), text) == ours[row].text
    batched, alone = middle - start, time.perf_counter() - middle
    print(
        f"ours {batched:.1f} s; one at a time {alone:.1f} s; {alone / batched:.1f} times; {same} of {len(texts)} equal"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
