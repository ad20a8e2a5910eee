"""The README of a fine-tuned model."""

import json
from pathlib import Path
from typing import Any

from diacritics.hub.catalogue import PROMPTS
from diacritics.report.tables import as_markdown
from diacritics.scoring.counts import METRICS


def model_card(config: dict[str, Any], summary: list[dict[str, Any]]) -> str:
    is_adapter, base, prompt = config["method"] == "LoRA", config["base_model"], PROMPTS[config["prompt"]]
    header = {
        "language": ["ar"],
        "library_name": "peft" if is_adapter else "transformers",
        "pipeline_tag": "text-generation",
        "tags": ["arabic", "diacritization"],
    } | ({} if Path(base).is_dir() else {"base_model": base})  # the Hub refuses a folder there
    front_matter = "\n".join(f"{key}: {json.dumps(value)}" for key, value in header.items())
    columns = ["split", "n_examples", *METRICS, "n_altered", "n_truncated"]
    scores = as_markdown(columns, [[row[name] for name in columns] for row in summary], summary[-1]["signature"])
    turns = {name: text for name in ("system", "user", "plain") if (text := getattr(prompt, name))}
    return f"""---
{front_matter}
---

# Arabic diacritisation: {"a LoRA adapter for" if is_adapter else "a full fine-tune of"} {Path(base).name}

Trained for {config["steps"]} steps on {config["train_rows"]:,} rows of {Path(config["train_data"]).name}.
{config["benchmark_overlaps"]} of the rows drawn overlap the benchmark, and {config["benchmark_overlaps_removed"]} were
removed. The terms of the base model and of the data apply to these weights.

```bash
diacritics diacritize --model THIS_FOLDER_OR_REPOSITORY "ذهب الطالب إلى المدرسة"
```

Other programs must decode greedily, with thinking off, and use the prompt of training:

```json
{json.dumps(turns, ensure_ascii=False, indent=2)}
```

## Scores

Percentages under the corrected protocol; lower is better. The model generates its answer, so it can alter the text:
`n_altered` counts the paragraphs where it did.

{scores}

## Settings

```json
{json.dumps(config, ensure_ascii=False, indent=2)}
```
"""
