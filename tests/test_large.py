"""The large tagger, on small random backbones."""

import json
import random
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch

from diacritics import annotate, diacritize, score, strip
from diacritics.data.corpus import Corpus
from diacritics.data.prepare import prepare_corpus
from diacritics.errors import InputError
from diacritics.hub.backbone import Backbone
from diacritics.hub.crf import CRF
from diacritics.hub.large_tagger import LargeTagger
from diacritics.text.marks import N_LABELS, UNKNOWN
from diacritics.training.large import average_models
from diacritics.training.recipe import Recipe
from diacritics.training.tagger_run import TaggerRun


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, sentences):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("corpus")
    prepare_corpus([("text", [" ".join(chance.sample(sentences, 3)) for _ in range(60)])], []).save(folder, {})
    return folder


def trained(folder, corpus, encoder, base=None, seconds=None, **recipe):
    recipe = Recipe(**{"steps": 2, "windows": 2, "encoder": str(encoder)} | recipe)
    run = TaggerRun(Corpus.load(corpus), Path(folder), recipe, base and Path(base), "cpu")
    if run.train(lambda _: None, seconds):
        run.export()
    return run


def weights_in(folder):
    return torch.cat([weight.flatten() for weight in LargeTagger.load(Path(folder)).network.parameters()])


@torch.no_grad()
def test_the_crf_agrees_with_trying_every_reading():
    torch.manual_seed(0)
    crf, scores, lengths = CRF(), torch.randn(6, N_LABELS), torch.tensor([3, 1, 2])
    crf.transitions.normal_()
    labels, best, loss = torch.tensor([1, UNKNOWN, 4, 2, 0, 7]), [], 0
    for word, known in zip(scores.split(lengths.tolist()), labels.split(lengths.tolist()), strict=True):
        paths = torch.tensor(list(product(range(N_LABELS), repeat=len(word))))
        totals = word[torch.arange(len(word)), paths].sum(1) + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        best += paths[totals.argmax()].tolist()
        loss += totals.logsumexp(0) - totals[((paths == known) | (known == UNKNOWN)).all(1)].logsumexp(0)
    assert crf.best_scores(scores, lengths).argmax(1).tolist() == best
    assert crf.loss(scores, lengths, labels) == pytest.approx(float(loss), abs=1e-4)


@pytest.mark.parametrize("kind", ["bert", "gemma", "qwen-wrapper"])
@torch.no_grad()
def test_the_first_letter_has_seen_the_last_word(tiny, kind):
    backbone = Backbone.load(str(tiny(kind))).eval()
    backbone.freeze(1)
    assert backbone.is_causal == (kind != "bert")
    ids, mask, subwords, _ = backbone.tokenise(["كتب الولد هنا", "كتب الولد هناك"], [np.array([0])] * 2)
    first, second = backbone(torch.tensor(ids), torch.tensor(mask)).flatten(0, 1)[subwords]
    assert not torch.allclose(first, second, atol=1e-6)


def test_it_learns_and_runs_from_its_folder(corpus, tiny, sentences):
    trained("model", corpus, tiny("gemma"), steps=12)
    assert score(diacritize(strip(sentences), model="model"), sentences).metrics()["DER_ce"] < 25
    text = "كُتب  الدرس 2024 https://a.b/كتاب 🙂\n" + "ذهب الولد " * 80
    assert strip(diacritize(text, model="model")) == strip(text)
    assert all(0 < word.confidence <= 1 for word in annotate(text, model="model").words)


def test_a_resumed_run_ends_where_an_unbroken_one_does(corpus, tiny):
    trained("whole", corpus, tiny("bert"))
    assert trained("broken", corpus, tiny("bert"), seconds=0).trainer.step == 1
    trained("broken", corpus, tiny("bert"))
    assert torch.equal(weights_in("whole"), weights_in("broken"))


def test_the_seeds_of_a_later_stage_are_averaged(corpus, tiny):
    trained("first", corpus, tiny("bert"))
    for seed in (1, 2):
        trained(f"seed{seed}", corpus, tiny("bert"), "first", seed=seed)
    average_models([Path("seed1"), Path("seed2")], Path("mean"))
    assert not torch.equal(weights_in("seed1"), weights_in("seed2"))
    assert torch.allclose(weights_in("mean"), (weights_in("seed1") + weights_in("seed2")) / 2, atol=1e-6)
    with pytest.raises(InputError, match="same --init"):
        average_models([Path("first"), Path("seed1")], Path("other"))


def test_it_trains_under_torchrun(corpus, tiny):
    launch = sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc_per_node=2", "-m", "diacritics"
    options = f"--encoder={tiny('bert')}", "--steps=2", "--windows=2", "--device=cpu", "--output=model"
    subprocess.run([*launch, "train", corpus, *options], check=True)
    assert json.loads(Path("model/model.json").read_text("utf-8"))["size"] == "large"
    assert strip(diacritize("ذهب الولد", model="model")) == "ذهب الولد"


@pytest.mark.parametrize(
    "options", [["--size", "embedded", "--encoder", "a/b"], ["--size", "large", "--init", "embedded"]]
)
def test_options_that_disagree_are_refused(cli, corpus, options):
    assert "disagree" in cli("train", corpus, *options, fails=True)
