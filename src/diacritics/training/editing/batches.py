"""Drawing the editor's batches. A batch depends on the seed and its number alone, so a run resumes exactly."""

from itertools import chain, pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from diacritics.arrays import Floats, Integers
from diacritics.data.prose import Prose
from diacritics.editor.alignment import Slot, align, forms_in
from diacritics.editor.features import Features, is_letters, joined_levels, read_forms, spelling_of
from diacritics.editor.vocabulary import Vocabulary
from diacritics.errors import InputError
from diacritics.tagger.windows import segments_of
from diacritics.text.punctuation import ENCLOSERS, PUNCTUATION, SENTENCE_ENDS
from diacritics.training.editing.counts import N_FOLDS, Counts
from diacritics.training.editing.material import Pairs
from diacritics.training.editing.slips import Misspeller
from diacritics.training.editing.slots import IGNORED, remove_marks
from diacritics.training.recipe import WINDOW, Recipe
from diacritics.training.trainer import PARTS

_END = Slot("", None, IGNORED)
_DRAWN = WINDOW + 24  # tokens, of which some are marks and will go
_LONGEST_HEADING = 6  # tokens
_MIXED_SHARE = 0.12  # of the windows are sentences from different documents, so that questions follow statements
_QUESTION_SHARE = 0.15  # of all draws are made at a question mark, which is rare in books and news
# For the made pairs and then the real ones: how often each is read, and the last share of the run that does so.
_PAIR_EPOCHS, _PAIR_PHASES, _MOST_PAIRS = (5, 8), (0.5, 0.15), 0.25
_WORD_DROPOUT = 0.1


class Batch(NamedTuple):
    features: Features
    tokens: Integers  # [B, WINDOW]
    segments: Integers
    joined: Floats
    places: Integers  # [N], in the flattened rows
    labels: Integers  # [N, 3]: the mark, the join and the choice


class EditorBatches:
    def __init__(self, prose: Prose, made: Pairs, real: Pairs, recipe: Recipe, known: Vocabulary | None = None) -> None:
        self.counts, self._prose, self._recipe = Counts(prose, known), prose, recipe
        self._pairs = [[(align(*pair), forms_in(pair[1])) for pair in pairs] for pairs in (made, real)]
        self._pair_sizes = [np.cumsum([len(slots) for slots, _ in pairs]).tolist() for pairs in self._pairs]
        self.misspeller = Misspeller(list(chain.from_iterable(slots for slots, _ in self._pairs[1])))
        of_documents = np.array([recipe.weight_of(name) for name in prose.sources])[prose.origins]
        weights = of_documents * np.maximum(np.diff(prose.starts), WINDOW)  # a short one fills only part of a window
        if not weights.any():
            raise InputError("every source has the weight 0")
        folds = np.arange(len(weights)) % N_FOLDS
        self._fold_weights = np.bincount(folds, weights, N_FOLDS).tolist()
        self._weights = [weights[fold::N_FOLDS].cumsum() for fold in range(N_FOLDS)]
        asked = np.flatnonzero(prose.tokens == (prose.forms.index("؟") if "؟" in prose.forms else -1))
        owners = prose.starts.searchsorted(asked, "right") - 1
        # Those in running text: a document of one sentence is drawn often enough as it is.
        is_kept = (weights[owners] > 0) & (np.diff(prose.starts)[owners] > WINDOW)
        self._questions = [asked[is_kept & (folds[owners] == fold)].tolist() for fold in range(N_FOLDS)]
        # Sentences are mixed by document, not by length, which favours collections of single sentences.
        self._sentence_weights = [of_documents[fold::N_FOLDS].cumsum() for fold in range(N_FOLDS)]

    def make(self, number: int, size: int) -> Batch:
        random = Random(self._recipe.seed << 32 | number)
        fold = self._fold(random)
        progress, vocabulary = number / (PARTS * self._recipe.steps), self.counts.of_folds[fold]
        slots = [slot for _ in range(size) for slot in self._window(fold, progress, random)]
        numbers = {"": 0}
        tokens = np.array([numbers.setdefault(slot.form, len(numbers)) for slot in slots])
        features, choices, joints = read_forms(list(numbers), vocabulary)
        is_dropped = np.random.default_rng(random.getrandbits(64)).random(len(numbers)) < _WORD_DROPOUT
        features.hashes[is_dropped & (features.hashes[:, 1] == 0), 0] = 0

        def choice_of(slot: Slot, token: int) -> int:
            """An error that no candidate mends is best kept."""
            if slot.wanted in (None, slot.form):
                return 0 if slot.wanted else IGNORED
            spellings = (spelling_of(choice, vocabulary) for choice in choices[token].tolist())
            return next((place for place, spelling in enumerate(spellings) if spelling == slot.wanted), 0)

        places, grid = np.flatnonzero(tokens), tokens.reshape(size, WINDOW)
        labels = [
            (slot.mark, IGNORED if slot.wanted is None else slot.joins, choice_of(slot, token))
            for slot, token in zip(slots, tokens.tolist(), strict=True)
            if token
        ]
        joined = joined_levels(joints, grid, vocabulary)
        return Batch(features, grid, segments_of(grid), joined, places, np.array(labels).reshape(-1, 3))

    def sample(self, size: int) -> tuple[list[str], list[list[int]]]:
        """Forms, and lines of places in them, as a user's text would give."""
        random, numbers = Random(0), {"": 0}
        windows = (self._window(self._fold(random), 0, random) for _ in range(size))
        lines = [[numbers.setdefault(slot.form, len(numbers)) for slot in slots if slot.form] for slots in windows]
        return list(numbers), lines

    def _fold(self, random: Random) -> int:
        return random.choices(range(N_FOLDS), self._fold_weights)[0]

    def _window(self, fold: int, progress: float, random: Random) -> list[Slot]:
        slots: list[Slot] = []
        kind = next((kind for kind in (1, 0) if random.random() < self._pair_share(kind, progress)), None)
        while len(slots) < WINDOW:
            slots += [_END] * bool(slots)
            slots += self._from_prose(fold, random) if kind is None else self._from_pairs(kind, random)
        return slots[:WINDOW]

    def _pair_share(self, kind: int, progress: float) -> float:
        if not self._pairs[kind] or progress < 1 - _PAIR_PHASES[kind]:
            return 0
        room = _PAIR_PHASES[kind] * self._recipe.steps * self._recipe.windows * WINDOW
        return min(_PAIR_EPOCHS[kind] * self._pair_sizes[kind][-1] / room, _MOST_PAIRS)

    def _from_pairs(self, kind: int, random: Random) -> list[Slot]:
        slots, corrected = random.choices(self._pairs[kind], cum_weights=self._pair_sizes[kind])[0]
        if random.random() < 0.3:  # the right text too, or its topic would be a sign of errors
            slots = self._spoilt(corrected, True, random)
        start = min(max(random.randrange(-WINDOW // 2, len(slots) + 1), 0), max(len(slots) - WINDOW + 2, 0))
        return [_END] * (start == 0) + slots[start : start + WINDOW]

    def _from_prose(self, fold: int, random: Random) -> list[Slot]:
        if random.random() > _MIXED_SHARE:
            forms, is_careful = self._draw(self._weights, fold, random.random() < _QUESTION_SHARE, random)
            return self._spoilt(forms, is_careful, random)
        forms, is_careful = [""], True
        while len(forms) < _DRAWN:
            is_question = random.random() < _QUESTION_SHARE
            drawn, is_own_careful = self._draw(self._sentence_weights, fold, is_question, random)
            ends = [place for place, form in enumerate(drawn) if not form or form in SENTENCE_ENDS]
            sentences = [(start, end) for start, end in pairwise(ends) if end - start > 1] or [(0, len(drawn))]
            start, end = next((own for own in sentences if is_question and drawn[own[1] :][:1] == ["؟"]), sentences[0])
            forms += [*drawn[start + 1 : end + 1], ""]
            is_careful &= is_own_careful
        return self._spoilt(forms, is_careful, random)

    def _draw(self, weights: list[Floats], fold: int, at_question: bool, random: Random) -> tuple[list[str], bool]:
        """Some tokens of one document; a short one comes whole, between ends of lines."""
        if question := at_question and self._questions[fold] and random.choice(self._questions[fold]):
            document = int(self._prose.starts.searchsorted(question, "right")) - 1
        else:
            document = fold + N_FOLDS * int(weights[fold].searchsorted(random.random() * weights[fold][-1], "right"))
        first, last = self._prose.starts[document : document + 2].tolist()
        start = question - random.randrange(8, WINDOW) if question else random.randrange(first - _DRAWN // 2, last)
        start = min(max(start, first), max(last - _DRAWN, first))
        forms = list(map(self._prose.forms.__getitem__, self._prose.tokens[start : min(start + _DRAWN, last)].tolist()))
        return [""] * (start == first) + forms, bool(self.counts.is_careful[document])

    def _spoilt(self, forms: list[str], is_careful: bool, random: Random) -> list[Slot]:
        share = random.choices([1, random.random(), 0], [62, 18, 20])[0]
        if share == 1 and random.random() < 0.4:  # speech has no quotation marks either
            forms = [form for form in forms if form not in ENCLOSERS]
        slots = _cut_into_lines(remove_marks(forms, share, random), random)
        if not is_careful:
            return [slot._replace(wanted=None) for slot in slots]
        suspects = self.counts.suspects
        slots = [slot._replace(wanted=None) if slot.form in suspects else slot for slot in slots]
        return self.misspeller.misspell(slots, random)


def _cut_into_lines(slots: list[Slot], random: Random) -> list[Slot]:
    """Most paragraphs run on into the next, so that a line's end is seldom what gives the full stop away."""
    of_paragraphs, of_sentences, of_words = random.choices(
        [(0, 0, 0), (1, 0, 0), (1, 0.7, 0), (1, 0.2, 0.08)], [62, 22, 14, 2]
    )[0]
    lines: list[Slot] = []
    length = WINDOW
    for slot in slots:
        if slot.form:
            lines.append(slot)
            length += 1
            is_stop = (slot.mark > 0 and PUNCTUATION[slot.mark - 1] in SENTENCE_ENDS) or slot.form in SENTENCE_ENDS
            if (of_sentences and is_stop and random.random() < of_sentences) or (
                of_words and is_letters(slot.form) and random.random() < of_words
            ):
                lines.append(_END)
            continue
        is_bare = lines and not lines[-1].mark and lines[-1].form not in PUNCTUATION
        if is_bare and not (of_paragraphs and length <= _LONGEST_HEADING):  # its writer left the last mark out
            lines[-1] = lines[-1]._replace(mark=IGNORED)
        if (of_paragraphs or not lines) and lines[-1:] != [_END]:
            lines.append(_END)
        length = 0
    return lines
