"""Take a T5 small enough for a CPU through each step of Tashih's recipe, and print each one's size and score.

    python scripts/small_rewriter.py SENTENCES

SENTENCES has a short sentence a line, as Tatoeba's Arabic does. The model starts from random weights, and its tokenizer
also knows English, as a multilingual one would. It is scored on held-out sentences with errors of the injected kinds.
"""

from pathlib import Path
from random import Random

import torch
import transformers
from tokenizers import SentencePieceUnigramTokenizer, processors

from diacritics import correct
from diacritics.cli import app, run_alone
from diacritics.cli.output import print_records
from diacritics.data.files import read_lines
from diacritics.editor.alignment import Slot, forms_in
from diacritics.editor.rewrites import as_pair
from diacritics.scoring.correction import score_correction
from diacritics.tagger.tagger import describe_model
from diacritics.training.editing.slips import Misspeller

RUNS = Path("outputs/small-rewriter")
SHAPE = {"d_model": 64, "d_kv": 16, "d_ff": 128, "num_heads": 4, "num_layers": 4, "num_decoder_layers": 3}
LONGEST, HELD_OUT = 6, 600  # tokens; sentences
STAGES = {
    "full": f"--model {RUNS}/start --steps 2000 --learning-rate 0.004",
    "pruned": f"--init {RUNS}/full --prune-vocabulary --steps 1 --learning-rate 1e-9",
    "dropped": f"--init {RUNS}/pruned --encoder-layers 2 --decoder-layers 2 --steps 300 --learning-rate 0.003",
    "shared": f"--init {RUNS}/pruned --shared-layers 2 --steps 300 --learning-rate 0.003",
}


def save_random_model(texts: list[str], folder: Path) -> None:
    english = [line for page in sorted(Path("docs").glob("*.md")) for line in read_lines(page)]
    tokenizer = SentencePieceUnigramTokenizer()
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer.train_from_iterator(texts + english, 1500, False, list(specials.values()), unk_token="<unk>")
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer, **specials).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.T5Config(vocab_size=1500, decoder_start_token_id=0, dropout_rate=0.0, **SHAPE)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)


def main(sentences: Path) -> None:
    random, misspeller = Random(0), Misspeller()
    texts = sorted({" ".join(forms) for forms in map(forms_in, read_lines(sentences)) if 1 < len(forms) <= LONGEST})
    random.shuffle(texts)
    held_out, texts = texts[:HELD_OUT], texts[HELD_OUT:]
    spoilt = (misspeller.misspell([Slot(form, form) for form in text.split()], random) for text in held_out)
    sources = [as_pair(slots)[0] for slots in spoilt]
    if not (RUNS / "start").exists():
        save_random_model(texts, RUNS / "start")
        (RUNS / "prose.txt").write_text("\n\n".join(texts), "utf-8")

    rows = []
    for name, options in STAGES.items():
        folder = RUNS / name
        app(
            f"train --task correction {RUNS}/prose.txt --windows 32 {options} -o {folder}".split(),
            standalone_mode=False,
        )
        scores = score_correction(sources, correct(sources, model=str(folder)), held_out).to_dict()
        size = (folder / "model.safetensors").stat().st_size
        row = {"model": name, "parameters": describe_model(folder, None)["parameters"], "kB": round(size / 1000)}
        rows.append(row | {key: scores[key] for key in ("WER_before", "WER_after", "F0.5", "clean_changed")})
        print_records(rows)


if __name__ == "__main__":
    run_alone(main)
