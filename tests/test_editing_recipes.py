"""Training punctuators and correctors: the embedded editor, and Naqta's and Tashih's recipes on tiny random models."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as tf
import typer
from conftest import read_csv
from tiny_models import make_model, make_sentencepiece_tokenizer, make_tokenizer, make_unigram_tokenizer
from tokenizers import BertWordPieceTokenizer

from diacritics import correct, punctuate, strip
from diacritics.cli import app
from diacritics.data.prose import read_prose
from diacritics.data.sources import find_sources
from diacritics.editor.editor import JOIN
from diacritics.editor.rewrites import suggestions_from
from diacritics.errors import InputError
from diacritics.hub.large_tagger import LargeTagger
from diacritics.hub.layers import drop_layers, share_layers
from diacritics.hub.pruning import prune_vocabulary
from diacritics.hub.punctuator import PretrainedPunctuator
from diacritics.hub.rewriter import Rewriter
from diacritics.text.punctuation import LABELS
from diacritics.training.editing.material import Material
from diacritics.training.editing.mix import Mix
from diacritics.training.editing.naqta import focal_loss
from diacritics.training.editing.sentence_windows import SentenceWindows
from diacritics.training.editing.slots import IGNORED
from diacritics.training.recipe import Recipe

SENTENCES = [
    "ذهب الولد إلى المدرسة.",
    "قال المعلم: الدرس سهل.",
    "أكل الطفل تفاحة، ثم نام.",
    "وصل القطار مبكرا.",
    "هل رأيت البحر؟",
]
PAIRS = ["ذهب الولد الى المدرسه.\tذهب الولد إلى المدرسة.", "اكل الطفل تفاحه\tأكل الطفل تفاحة."]
COMMAND = typer.main.get_command(app)


def train(*arguments):
    """The real command, in this process, which has torch loaded."""
    COMMAND.main(["train", "--device=cpu", *map(str, arguments)], standalone_mode=False)


def weights_in(folder):
    return torch.load(Path(folder, "checkpoint.pt"))["network"]


def are_equal(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    """On layers this small, threads and bfloat16 only cost time."""
    monkeypatch.delenv("DIACRITICS_DATA")
    monkeypatch.setattr("diacritics.training.pretrained.has_fast_bfloat16", lambda _: False)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    chance, path = random.Random(0), tmp_path_factory.mktemp("prose") / "prose.txt"
    path.write_text("\n\n".join(" ".join(chance.choices(SENTENCES, [6, 6, 6, 6, 1], k=6)) for _ in range(150)), "utf-8")
    return path


@pytest.fixture(scope="module")
def random_model(tmp_path_factory, sentences):
    tokenizer = make_unigram_tokenizer([*strip(sentences), *SENTENCES, *PAIRS])

    def folder_of(kind):
        if not (folder := tmp_path_factory.getbasetemp() / f"unigram-{kind}").exists():
            make_model(kind, len(tokenizer)).save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        return folder

    return folder_of


def test_the_embedded_editor_goes_on_from_the_shipped_one_with_pairs_alone(write):
    pairs = write("pairs.tsv", [*PAIRS, "\u200f\tنص"])
    train("--task=correction", "--real-pairs", pairs, "--init=embedded", "--steps=2", "--windows=2", "-o", "model")
    text = "اعلنت الوزاره ان الطلاب سيعودون الى المدارس فى الاسبوع المقبل"
    assert correct(text, model="model") == correct(text)
    assert json.loads(Path("model/model.json").read_text("utf-8"))["tasks"] == ["punctuation", "correction"]


@pytest.mark.parametrize("text", [SENTENCES, ["ذهب الولد الى المدرسه فى الصباح."]], ids=["careful", "careless"])
def test_the_embedded_editor_starts_from_scratch_on_one_document(write, capsys, text):
    train("--task=punctuation", write("text.txt", text), "--windows=2", "--minutes=0", "-o", "model")
    assert "Paused at step 1 of 100" in capsys.readouterr().out


def test_a_text_is_never_held_out_whole(write):
    texts = (write("text.txt", [f"وصل القطار رقم {number}."]) for number in range(60))
    assert all(len(read_prose(find_sources([str(text)])).origins) == 1 for text in texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pairs=a.tsv", "--pairs is for --task punctuation and"),
        ("--exclude=a.txt", "--exclude is for --task"),
        ("other.txt", "one corpus"),
        ("--task=punctuation --size=large --real-pairs=a.tsv", "is for models that correct"),
        ("--task=punctuation --prune-vocabulary", "is for --size large"),
        ("--task=punctuation --size=large --shared-layers=2", "is for --task correction --size large"),
        ("--task=correction --size=large --frozen-layers=2", "is for encoders"),
        ("--task=correction --size=large --most-subwords=9", "is for --prune-vocabulary"),
        ("--task=correction --init=embedded --model=a/b", "disagree"),
        ("--task=correction --model={bert}", "needs a seq2seq model"),
        ("--task=correction --model={t5} --decoder-layers=3", "has 2 layers"),
        ("--task=correction --model={t5} --weight=news=2", "matches no source"),
        ("--task=punctuation --encoder={t5}", "needs an encoder"),
        ("--task=punctuation --encoder={bert} --weight=*=0", "the weight 0"),
    ],
)
def test_options_that_do_not_apply_are_refused(prose, random_model, options, message):
    with pytest.raises(InputError, match=message):
        train(prose, *(part.format(bert=random_model("bert"), t5=random_model("t5")) for part in options.split()))
    assert not Path("outputs").exists()


def test_the_named_test_sets_are_kept_out_by_default(shared, monkeypatch, write, random_model):
    monkeypatch.setenv("DIACRITICS_DATA", str(shared / "benchmarks"))
    essay = (shared / "benchmarks/correction/zaebuc-test.tsv").read_text("utf-8").split("\n")[0].split("\t")[1]
    with pytest.raises(InputError, match="no text to train on"):
        train("--task=punctuation", write("essay.txt", [essay]), "--encoder", random_model("bert"))


def test_windows_oversample_rare_marks_and_seldom_end_with_a_sentence(prose):
    windows = SentenceWindows(read_prose(find_sources([str(prose)])), Recipe())
    assert set(windows.weights) == {1, 8}
    examples = windows.draw(0, 1000)
    assert "الي" in examples[0][0] + examples[1][0] + examples[2][0]  # normalised
    last = Counter(labels[-1] for _, labels in examples)
    assert last[IGNORED] > 500 and last[LABELS.index(".")] > 150 and last[0] > 30


def test_scoring_undoes_the_focal_loss_and_its_weights(random_model):
    punctuator = PretrainedPunctuator.untrained(str(random_model("bert")))
    counts, weights = torch.tensor([60, 20, 8, 4, 3, 2, 2, 1]), torch.linspace(0.5, 4, 8)
    scores, labels = torch.zeros(8, requires_grad=True), torch.arange(8).repeat_interleave(counts)
    optimiser = torch.optim.LBFGS([scores], max_iter=100, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        (total := focal_loss(scores.expand(100, 8), labels, weights)).backward()
        return total

    optimiser.step(loss)
    punctuator.model.config.class_weights = weights.tolist()
    punctuator.model.classifier.weight.data.zero_()
    punctuator.model.classifier.bias.data = scores.data
    assert np.allclose(punctuator.mark_chances(["", "كتاب"], [[1]]), counts / 100, atol=0.003)


def test_naqtas_recipe_learns_and_gives_a_plain_transformers_folder(prose, random_model, write):
    options = (
        "--steps=60",
        "--windows=8",
        "--learning-rate=0.003",
        "--prune-vocabulary",
        "--validate",
        write("v.txt", ["نام. نام."]),
    )
    train("--task=punctuation", prose, "--encoder", random_model("bert"), *options, "-o", "model")
    text = "قال المعلم: الدرس سهل. هل رأيت (البحر)؟ أكل الطفل تفاحة، ثم نام."
    assert punctuate(text.translate(dict.fromkeys(map(ord, ":.؟،"))), model="model") == text
    assert punctuate(text, model="model") == text
    assert punctuate("وصل القطار مبكرا " * 100, model="model").count("مبكرا.") == 100
    assert "any_F1 v" in Path("model/training_log.csv").read_text("utf-8")
    held_out = Path("model/held-out/validation/prose.txt").read_text("utf-8").strip().split("\n\n")
    assert held_out and all(document in prose.read_text("utf-8") for document in held_out)
    plain = tf.AutoModelForTokenClassification.from_pretrained("model")
    assert list(plain.config.id2label.values()) == ["O", *".،؟!:؛-"]
    with pytest.raises(InputError, match="is for punctuation, not for correction"):
        correct("نص", model="model")


def test_naqtas_second_phase_freezes_the_lower_half_and_resumes_exactly(prose, random_model):
    command = "--task=punctuation", prose, "--encoder", random_model("bert"), "--steps=3", "--windows=2"
    train(*command, "-o", "whole")
    for _ in range(2):
        train(*command, "--minutes=0", "-o", "broken")
    first_phase = weights_in("broken")
    train(*command, "-o", "broken")
    last = weights_in("broken")
    assert are_equal(weights_in("whole"), last)
    moved = {name for name in last if not torch.equal(last[name], first_phase[name])}
    assert {name.split(".layer.")[-1].split(".")[0] for name in moved} == {"1", "classifier"}


def test_another_makers_labels_are_read_by_name(random_model):
    def save(labels):
        model = tf.AutoModelForTokenClassification.from_pretrained(
            random_model("bert"), id2label=dict(enumerate(labels))
        )
        model.classifier.bias.data[-1] = 20
        PretrainedPunctuator(model, tf.AutoTokenizer.from_pretrained(random_model("bert"))).save(Path(labels[-1]))

    save(["O", *"-!.،:؛؟"])
    assert punctuate("هل «رأيت» 5% ثم. نام", model="؟") == "هل؟ «رأيت»؟ 5%؟ ثم. نام؟"
    save(["O", "B-PER"])
    with pytest.raises(InputError, match="no punctuation model: its labels are O, B-PER"):
        punctuate("نص", model="B-PER")


def test_a_leak_costs_a_pair_only_its_sentence_and_real_errors_come_last(prose, write):
    leak = "تبدأ الدراسة في الأسبوع الأول من شهر أيلول"
    pairs = write("pairs.tsv", [f"{leak} و وصل القطار مبكراا\t{leak}. ووصل القطار مبكرا."])
    material = Material.read([str(prose)], [pairs], [pairs], [], [str(write("test.txt", [leak]))], in_sentences=True)
    assert material.made == material.real == [("و وصل القطار مبكراا", "ووصل القطار مبكرا")]
    mix = Mix(material._replace(made=[]), Recipe())
    first, second, long = (mix.draw(0, 400, *phase) for phase in ((False, 10), (True, 10), (True, 10_000)))
    assert long.count(material.real[0]) < 5 < first.count(material.real[0]) < second.count(material.real[0]) / 3
    assert 0.1 < np.mean([source != target for source, target in long]) < 0.8


@pytest.mark.parametrize(
    ("answer", "suggestions"),
    [
        ("وذهب إلى المدرسة لا يمكن 1999 جدا", [(0, JOIN), (2, "إلى"), (3, "المدرسة"), (4, "لا يمكن"), (6, "جدا")]),
        ("و ذهب الى الحديقة لايمكن 1998 جدااااا", []),  # another word, and a number
        ("و ذهب ، إلى المدرسه ثم لايمكن 1999 جدااااا", [(2, "إلى")]),  # additions
        ("إلى هنا تنتهي نشرة الأخبار", []),
        ("", []),
    ],
)
def test_an_answer_gives_only_respellings(answer, suggestions):
    forms = ["و", "ذهب", "الى", "المدرسه", "لايمكن", "1999", "جدااااا"]
    confidence_of = {"إلى": 0.6, "يمكن": 0.7, "وذهب": 0.8}
    found = suggestions_from(forms, [(word, confidence_of.get(word, 1)) for word in answer.split()])
    assert found == [(place, new, {0: 0.8, 2: 0.6, 4: 0.7}.get(place, 1)) for place, new in suggestions]


def test_tashihs_recipe_learns_and_teaches_a_smaller_model(prose, random_model, write):
    wrong, right = "وصل القطار مبكرا. ذَهب الولد الى المدرسه.", "وصل القطار مبكرا. ذَهب الولد إلى المدرسة."
    assert correct(wrong, model=str(random_model("t5"))) == wrong
    pairs = write("pairs.tsv", PAIRS * 20)
    command = "--task=correction", prose, "--real-pairs", pairs, "--windows=8", "--learning-rate=0.01"
    train(*command, "--model", random_model("t5"), "--prune-vocabulary", "--steps=120", "-o", "full")
    assert correct(wrong, model="full") == right

    # A student that keeps every layer agrees with its teacher, which halves its loss.
    train(*command, "--init=full", "--steps=1", "-o", "alone")
    train(*command, "--init=full", "--steps=1", "--encoder-layers=4", "-o", "taught")
    alone, taught = (float(read_csv(Path(folder, "training_log.csv"))[0]["loss"]) for folder in ("alone", "taught"))
    assert taught == pytest.approx(alone / 2, abs=1e-4)

    command += "--init=full", "--shared-layers=2", "--decoder-layers=1", "--steps=2"
    train(*command, "-o", "whole")
    train(*command, "--minutes=0", "-o", "broken")
    train(*command, "-o", "broken")
    assert are_equal(weights_in("whole"), weights_in("broken"))
    sizes = [Path(folder, "model.safetensors").stat().st_size for folder in ("whole", "full", random_model("t5"))]
    assert sizes[0] < 0.6 * sizes[1] < 0.6 * sizes[2]


@pytest.mark.parametrize("kind", ["t5", "bart"])
def test_a_shrunk_rewriter_is_loaded_as_it_was_saved(random_model, kind):
    rewriter = Rewriter.load(str(random_model(kind)))
    head = rewriter.model.lm_head
    head.weight = torch.nn.Parameter(torch.randn_like(head.weight))  # untied, as AraT5's is
    rewriter.tokenizer = prune_vocabulary(rewriter.model, rewriter.tokenizer, Counter(SENTENCES))
    drop_layers(rewriter.model, "decoder", 2)
    drop_layers(rewriter.model, "encoder", 3)
    share_layers(rewriter.model, 2)
    rewriter.save(Path("model"))
    loaded, inputs = Rewriter.load("model"), rewriter.tokenise(SENTENCES)
    options = {"max_new_tokens": 4, "output_logits": True, "return_dict_in_generate": True}
    first, second = (torch.stack(own.model.generate(**inputs, **options).logits) for own in (rewriter, loaded))
    assert torch.allclose(first, second, atol=1e-5)
    assert loaded.model.num_parameters() == rewriter.model.num_parameters()


def word_pieces(texts):
    tokenizer = BertWordPieceTokenizer(strip_accents=False)
    tokenizer.train_from_iterator(texts, 600, min_frequency=1, show_progress=False)
    return tf.BertTokenizer(tokenizer.get_vocab(), strip_accents=False)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (make_unigram_tokenizer, "bert"),
        (word_pieces, "bert"),
        (make_tokenizer, "qwen"),
        (make_sentencepiece_tokenizer, "gemma"),
    ],
)
@torch.no_grad()
def test_pruning_changes_nothing_for_the_kept_text(sentences, make, kind):
    kept, other = strip(sentences[:2])
    tokenizer = make(strip(sentences))
    model, before = make_model(kind, len(tokenizer)).base_model.eval(), tokenizer(kept, return_tensors="pt").input_ids
    vectors = model(before).last_hidden_state
    prune_vocabulary(model, tokenizer, Counter(kept.split())).save_pretrained("pruned")
    model.save_pretrained("pruned")
    model, pruned = tf.AutoModel.from_pretrained("pruned"), tf.AutoTokenizer.from_pretrained("pruned")
    assert model.get_input_embeddings().num_embeddings == len(pruned) < len(tokenizer)
    assert pruned.tokenize(kept) == tokenizer.tokenize(kept)
    assert torch.allclose(model(pruned(kept, return_tensors="pt").input_ids).last_hidden_state, vectors, atol=1e-5)
    assert pruned.decode(pruned.encode(other)) == tokenizer.decode(tokenizer.encode(other))


def test_the_large_taggers_vocabulary_is_pruned_too(write, sentences, tiny):
    chance = random.Random(0)
    words = " ".join(sentences[:3]).split()
    text = write("marked.txt", [" ".join(chance.sample(words, 15)) for _ in range(80)])
    train(text, "--encoder", tiny("bert"), "--prune-vocabulary", "--steps=1", "--windows=2", "-o", "model")
    table = LargeTagger.load(Path("model")).network.backbone.model.get_input_embeddings()
    assert table.num_embeddings < 0.9 * tf.AutoConfig.from_pretrained(tiny("bert")).vocab_size
