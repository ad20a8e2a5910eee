"""Locked decoding, drafting and repair, on real architectures with random weights."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
import torch
from conftest import read_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import texts
from tiny_models import make_model, make_sentencepiece_tokenizer, make_tokenizer

from diacritics import diacritize, strip
from diacritics.errors import InputError
from diacritics.hub import drafting
from diacritics.hub.catalogue import Entry, ModelChoice
from diacritics.hub.draft import Draft
from diacritics.hub.generation import Generator
from diacritics.hub.rollback import roll_back
from diacritics.hub.vocabulary import Vocabulary
from diacritics.hub.writers import LockedWriter
from diacritics.systems import blueprint_of, repair
from diacritics.tasks.lock import Lock, State

TEXTS = ["ذهب الطالب إلى المدرسة في الصباح، ثم عاد (3 مرات).", "نعم", "كتب الولد الدرس 🙂 وقرأ الكتاب"]
KINDS = ["gemma", "gemma-wrapper", "qwen", "qwen-wrapper"]


@pytest.fixture(scope="module")
def tokenizers(sentences):
    seen = [*sentences, *strip(sentences)]
    return {
        "bytes": make_tokenizer([], 259),  # every letter and mark is split
        "byte-level": make_tokenizer(seen, 900),  # letters are joined with marks
        "sentencepiece": make_sentencepiece_tokenizer(seen),
        "no fallback": make_sentencepiece_tokenizer(strip(sentences), byte_fallback=False),
    }


@cache
def vocabulary_of(tokenizer):
    return Vocabulary(tokenizer)


def accepts(text, answer):
    lock = Lock(text)
    return bool((state := lock.after(State(), answer.encode())) and lock.may_end(state))


@pytest.mark.parametrize(
    ("text", "answer", "is_accepted"),
    [
        ("كتب.", "كَتَبَ.", True),
        ("كتب", "كَتبَ", False),  # a mark is due
        ("كتب", "كَتَبَ ", False),
        ("كتب", "كَتَبَُ", False),
        ("كتب", "كٌتَبَ", False),
        ("كُتب", "كَتَبَ", False),  # the writer's mark
        ("رب", "رَب\u0651\u064f", True),
        ("رب", "رَب\u064f\u0651", True),
        ("رب", "رَب\u0651", False),
        ("نور", "نُورٌ", True),
        ("نور", "نَورٌ", False),  # after a fatha, a waw is a consonant
        ("a 1", "aَ 1", False),
    ],
)
def test_the_lock_takes_legal_complete_readings_only(text, answer, is_accepted):
    assert accepts(text, answer) == is_accepted


def test_the_lock_takes_whatever_the_tagger_writes(sentences):
    assert all(accepts(text, diacritize(text)) for text in strip(sentences))


@pytest.mark.parametrize("kind", ["bytes", "byte-level", "sentencepiece", "no fallback"])
@settings(max_examples=40)
@given(text=texts, seed=st.integers(0, 1000))
def test_random_scores_write_the_text_intact(tokenizers, kind, text, seed):
    tokenizer, chance = tokenizers[kind], torch.Generator().manual_seed(seed)
    writer = LockedWriter(10**6, Lock(text), vocabulary_of(tokenizer))
    while writer.room:
        scores = torch.rand(len(tokenizer), generator=chance)
        writer.write(int(scores.argmax()), scores)
    answer = writer.answer()
    assert strip(answer.text) == strip(text)
    assert not answer.is_cut_off


@pytest.mark.parametrize("kind", ["byte-level", "sentencepiece"])
def test_tokens_write_what_their_tokenizer_decodes(tokenizers, kind):
    vocabulary, text = vocabulary_of(tokenizers[kind]), "كَتَبَ\t«x»\n🙂 \u00ad"
    assert b"".join(map(vocabulary.bytes_of, vocabulary.encode(text))).decode().lstrip() == text


@pytest.mark.parametrize("kind", ["byte-level", "sentencepiece"])
def test_the_search_finds_exactly_the_tokens_that_a_scan_would(tokenizers, sentences, kind):
    vocabulary, lock, state = vocabulary_of(tokenizers[kind]), Lock(strip(sentences[0])), State()
    pieces = list(map(vocabulary.bytes_of, range(len(tokenizers[kind]))))
    for byte in sentences[0].encode()[:120]:
        scanned = [token for token, piece in enumerate(pieces) if piece and lock.after(state, piece)]
        assert sorted(vocabulary.allowed(lock, state)) == scanned
        state = lock.moves(state)[byte]


@settings(max_examples=12)
@given(st.lists(texts, max_size=3))
def test_a_random_model_returns_the_input_intact(tiny, batch):
    for text, marked in zip(batch, diacritize(batch, model=tiny("gemma")), strict=True):
        remaining = iter(marked)
        assert strip(marked) == strip(text)
        assert all(character in remaining for character in text)


def test_a_long_document_is_marked_by_the_model_to_its_end(tiny, caplog):
    text = "\n".join([" ".join(["وصل القطار إلى المحطة صباحا"] * 20)] * 2)
    marked = diacritize(text, model=tiny("gemma"))
    assert strip(marked) == text
    assert marked.split()[-5:] != diacritize(text).split()[-5:]
    assert not caplog.text  # the tagger had nothing to fill


class Counted:
    def __init__(self, model, tokenizer, **options):
        self.passes, entry = 0, Entry(label="tiny", id="tiny", prompt="tashkeel", **options)
        self.answer = Generator(entry, model.eval(), tokenizer).answer
        model.register_forward_hook(lambda *_: setattr(self, "passes", self.passes + 1))


class Echo:
    """In the tagger's place: drafts the model's own answers, with a vowel spoilt here and there."""

    def __init__(self, answers):
        self._drafts = dict(zip(TEXTS, answers, strict=True))

    def mark_texts(self, asked, _options):
        return [re.sub(r"(?s)(.{23})\u064e", "\\1\u064f", self._drafts[text].text) for text in asked]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("decoding", ["free", "locked"])
@pytest.mark.parametrize("width", [3, 16])
def test_drafting_changes_no_token_even_when_wide_drafts_fail(tokenizers, monkeypatch, kind, decoding, width):
    tokenizer = tokenizers["sentencepiece" if width == 3 else "byte-level"]
    options = {"decoding": decoding, "max_new_tokens": 40 if decoding == "free" else None}
    plain = Counted(make_model(kind, len(tokenizer)), tokenizer, draft=False, **options).answer(TEXTS)
    monkeypatch.setattr(drafting._Pace, "width", lambda *_: width)
    monkeypatch.setattr(Generator, "_drafter", Echo(plain))
    rolled_back = []
    monkeypatch.setattr(drafting, "roll_back", lambda *given: rolled_back.append(given[2]) or roll_back(*given))
    assert Counted(make_model(kind, len(tokenizer)), tokenizer, **options).answer(TEXTS) == plain
    assert decoding == "free" or any(len(set(counts)) > 1 for counts in rolled_back)


@pytest.mark.parametrize("kind", ["gemma", "qwen"])
def test_a_good_draft_saves_most_passes(tokenizers, monkeypatch, kind):
    tokenizer = tokenizers["bytes"]
    plain, drafted = (
        Counted(make_model(kind, len(tokenizer)), tokenizer, decoding="locked", draft=draft) for draft in (False, True)
    )
    answers = plain.answer(TEXTS)
    monkeypatch.setattr(Generator, "_drafter", Echo(answers))
    assert drafted.answer(TEXTS) == answers
    assert drafted.passes * 4 < plain.passes


def test_a_model_that_never_agrees_is_fed_no_drafts(tokenizers):
    tokenizer, widths = tokenizers["byte-level"], []
    model = make_model("gemma", len(tokenizer))
    model.register_forward_pre_hook(lambda _, __, given: widths.append(given["input_ids"].shape[1]), with_kwargs=True)
    Counted(model, tokenizer, max_new_tokens=60).answer(TEXTS)
    assert set(widths[5:]) == {1}


@pytest.mark.parametrize("kind", ["bytes", "byte-level", "sentencepiece"])
@pytest.mark.parametrize(
    ("written", "rest"),
    [
        ("", "كَتَبَ الْوَلَدُ دَرْسَهُ فِي الْبَيْتِ"),
        ("كُتِبَ", " الْوَلَدُ دَرْسَهُ فِي الْبَيْتِ"),
        ("كَتَبَ الْو", "َلَدُ دَرْسَهُ فِي الْبَيْتِ"),
        ("Sure: كَتَبَ ", "الْوَلَدُ دَرْسَهُ فِي الْبَيْتِ"),
        ("كَتَبَ دَرْسَهُ ", "فِي الْبَيْتِ"),
        ("كَتَبَ الطِفْلُ الْكَبِيرُ دَرْسَهُ", " فِي الْبَيْتِ"),
    ],
)
def test_the_draft_picks_up_at_the_next_matching_place(tokenizers, kind, written, rest):
    vocabulary = vocabulary_of(tokenizers[kind])
    draft = Draft("كَتَبَ الْوَلَدُ دَرْسَهُ فِي الْبَيْتِ", vocabulary)
    for token in vocabulary.encode(written):
        draft.follow(token)
    assert b"".join(map(vocabulary.bytes_of, draft.guess(200))).decode().strip() == rest.strip()


def test_a_real_model_is_locked_and_drafting_changes_nothing(pretrained):
    name, asked = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"), ["كُتب الدرس (3)"]
    with_draft, without = (
        blueprint_of(ModelChoice(name, prompt="tashkeel", decoding="locked", draft=draft)).load().answer(asked)
        for draft in (True, False)
    )
    assert with_draft == without
    assert with_draft[0].text.startswith("كُت")
    assert strip(with_draft[0].text) == strip(asked[0])


def test_what_cannot_be_locked_is_refused_and_repaired_by_default(pretrained, tiny):
    name = pretrained("google/flan-t5-small")
    with pytest.raises(InputError, match="only a causal model"):
        diacritize("نعم", model=name, decoding="locked")
    assert diacritize("ذهب الولد", model=name) == diacritize("ذهب الولد")  # it cannot write Arabic
    with pytest.raises(InputError, match="no --max-new-tokens"):
        blueprint_of(ModelChoice(str(tiny("gemma")), decoding="locked", max_new_tokens=5))


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("كتب  الدرس إلى 🙂", "إِلَيْكَ: كُتُبُ الدَرْسِ اليومَ", "كُتُبُ  الدَرْسِ إِلَى 🙂"),
        ("علم احمد", "عَلَمُ أَحْمَدَ", "عَلَمُ اَحْمَدَ"),
        ("قرأ مايكتب هنا", "قُرِأَ مَا يُكْتَبْ هُنَا", "قُرِأَ مَايُكْتَبْ هُنَا"),
        ("جاء المعلمات هنا", "جَاءَ الْمُعْلَمَةُ هُنَا", "جَاءَ الْمُعْلَمَاتُ هُنَا"),
    ],
)
def test_repair_keeps_the_marks_of_matching_letters(text, answer, expected):
    assert repair([text], [answer]) == [expected]


def test_a_shadda_alone_is_kept_and_given_its_vowel():
    assert re.fullmatch("د.ر\u0651.س.", repair(["درس"], ["دَرّسَ"])[0])


def test_an_unrelated_answer_gives_the_taggers_result():
    assert repair([TEXTS[0]], ["عُذْرًا، لَا أَسْتَطِيعُ فِعْلَ ذَلِكَ"]) == [diacritize(TEXTS[0])]


@given(*[st.text("كتبا  ًٌَّْ.\nx", max_size=40)] * 2)
def test_no_answer_can_alter_the_text(text, answer):
    assert strip(repair([text], [answer])[0]) == strip(text)


def test_a_run_records_its_decoding_and_scores_repairs_beside_raw_answers(tiny, cli):
    common = "benchmark", "sample", "--probe", 2, "--model", tiny("gemma")
    assert ", repaired" in cli(*common, "--max-new-tokens", 5, "-o", "free")
    row, run = read_csv("free/metrics_summary.csv")[-1], json.loads(Path("free/run.json").read_text("utf-8"))
    assert float(row["DER_ce_repaired"]) == run["scores_repaired"]["DER_ce"] < 20 < float(row["DER_ce"])
    assert run["settings"]["decoding"] == "free"
    assert json.loads(cli("score", "free", "--json", "--force"))["DER_ce"] == float(row["DER_ce"])

    assert json.loads(cli(*common, "--decoding", "locked", "--json", "-o", "locked"))["altered"] == 0
    assert json.loads(Path("locked/run.json").read_text("utf-8"))["settings"]["decoding"] == "locked"
