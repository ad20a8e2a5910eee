"""Real training runs, a few steps long, on a tiny corpus."""

import json
import random
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch

from diacritics import diacritize, score, strip
from diacritics.data.corpus import Corpus
from diacritics.data.prepare import prepare_corpus
from diacritics.errors import InputError
from diacritics.tagger.lexicon import FAVOURED_WORDS, STEMS, WORDS, Lexicon
from diacritics.tagger.tagger import EMBEDDED
from diacritics.training import export
from diacritics.training.batches import N_FOLDS, Batches
from diacritics.training.recipe import Recipe
from diacritics.training.tagger_run import TaggerRun

RECIPE = Recipe(steps=6, windows=4)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, sentences):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("corpus")
    prepare_corpus([("text", [" ".join(chance.sample(sentences, 3)) for _ in range(100)])], []).save(folder, {})
    return folder


def run_in(folder, corpus, recipe=RECIPE, base=None):
    return TaggerRun(Corpus.load(corpus), Path(folder), recipe, base, "cpu")


def test_a_model_trained_from_scratch_learns_and_runs(cli, corpus, sentences):
    printed = cli(
        "train", corpus, "-o", "model", "--steps", 60, "--windows", 4, "--validate", "sample", "--device", "cpu"
    )
    assert "The export agrees" in printed
    assert json.loads(Path("model/model.json").read_text())["export_agreement"]["same_label"] > 0.99
    assert "WER sample" in Path("model/training_log.csv").read_text("utf-8")
    assert score(diacritize(strip(sentences), model="model"), sentences).metrics()["DER_ce"] < 5
    assert str(Path(export.__file__).parent).encode() not in Path("model/encoder.onnx").read_bytes()


def test_a_warm_start_keeps_what_the_shipped_model_knows(corpus):
    run = run_in("model", corpus, base=EMBEDDED)
    assert run.train(lambda _: None)
    assert run.export()["tokens_trained"] > json.loads((EMBEDDED / "model.json").read_text("utf-8"))["tokens_trained"]
    unseen = [
        "أكد رئيس الوزراء أن الحكومة ستواصل دعم المشروعات الصغيرة والمتوسطة",
        "حدثنا سفيان عن الزهري عن أنس بن مالك",
    ]
    assert score(diacritize(unseen, model="model"), diacritize(unseen)).metrics()["DER_ce"] < 3


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(corpus):
    whole = run_in("whole", corpus)
    whole.train(lambda _: None)
    assert not run_in("broken", corpus).train(lambda _: None, seconds=0)
    resumed = run_in("broken", corpus)
    assert resumed.trainer.step == 1
    resumed.trainer.workers = 1  # as on a GPU
    assert resumed.train(lambda _: None)
    for first, second in zip(whole.trainer.network.parameters(), resumed.trainer.network.parameters(), strict=True):
        assert torch.equal(first, second)
    with pytest.raises(InputError, match="another seed"):
        run_in("broken", corpus, Recipe(steps=6, windows=4, seed=1))


def test_an_export_that_disagrees_is_discarded(corpus, monkeypatch):
    def write_another_network(_network, _samples, folder):
        for file in EMBEDDED.glob("*.onnx"):
            shutil.copy(file, folder)

    monkeypatch.setattr("diacritics.training.trainer.export_network", write_another_network)
    run = run_in("model", corpus)
    run.train(lambda _: None)
    with pytest.raises(InputError, match="disagrees"):
        run.export()
    assert sorted(file.name for file in Path("model").iterdir()) == ["checkpoint.pt", "training_log.csv"]


def test_a_word_is_never_its_own_evidence():
    chance = random.Random(0)
    words = ["".join(c + "\u064e" for c in chance.choices("جحخدذرزشصضطظعغق", k=7)) for _ in range(3000)]
    corpus = prepare_corpus([("text", [" ".join(words[start : start + 9]) for start in range(0, 3000, 9)])], [])
    batches = Batches(corpus, RECIPE)
    assert len(batches.lexicon.keys) >= 3000
    assert not any(np.any(batches.make(number, 8).features.evidence) for number in range(2 * N_FOLDS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--weight", "text"], "PATTERN=N"),
        (["--weight", "modern/*=2"], "matches no source"),
        (["--weight", "text=0"], "training needs"),
        (["--init", "nowhere"], "no model folder"),
        (["-o", "."], "holds no training run"),
    ],
)
def test_bad_settings_are_refused(cli, corpus, write, options, message):
    write("precious.txt", "keep")
    assert message in cli("train", corpus, *options, fails=True)


def test_a_users_own_text_teaches_the_shipped_model_its_readings(cli, write, sentences):
    chance, term = random.Random(0), "وَقَدْ زَارَ وَفْدُ شَرِكَةِ زَوْمَكْسْ مَصْنَعَ الْبُلَيْدِ"
    text = write("mine.txt", [f"{' '.join(chance.sample(sentences, 2))} {term}." for _ in range(40)])
    asked = "تقع مكاتب زومكس قرب البليد"
    assert "زَوْمَكْسْ" not in diacritize(asked)
    cli("train", text, "--init", "embedded", "--steps", 10, "--windows", 4, "-o", "mine")
    assert "زَوْمَكْسْ" in diacritize(asked, model="mine")
    assert "الْبُلَيْد" in diacritize(asked, model="mine")


def test_no_two_tables_of_the_lexicon_share_keys():
    lexicon, words = Lexicon.load(EMBEDDED / "lexicon.npz"), list(map(bytes, product(range(1, 37), repeat=3)))
    keys = np.concatenate([lexicon.keys_of(words, table) for table in (WORDS, FAVOURED_WORDS, STEMS)])
    assert len(np.unique(keys)) > 0.999 * len(keys)


def test_a_model_of_format_1_gives_what_it_gave_and_can_be_trained_on(corpus):
    folder = Path(__file__).parent / "formats" / "model-1"
    expected = (folder / "expected.txt").read_text("utf-8").splitlines()
    assert diacritize(strip(expected), model=folder) == expected
    run = run_in("model", corpus, base=folder)
    run.train(lambda _: None)
    assert run.export()["format"] == 2


def test_the_formats_of_the_first_release_still_open():
    corpus = Corpus.load(Path(__file__).parent / "formats" / "corpus-1")
    assert [corpus.forms[token].text for token in corpus.sources[0].tokens[:2]] == ["أعلنت", "وزارة"]
    assert corpus.forms[corpus.sources[0].tokens[0]].labels == bytes([1, 7, 1, 1, 7])
