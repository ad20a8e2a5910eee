"""The corrected protocol, letter by letter as docs/scoring.md states it: the oracle for the fast scorer."""

import re
import unicodedata

from rapidfuzz.distance import Levenshtein


def is_mark(character):
    return "\u064b" <= character <= "\u065f" or character == "\u0670"


def is_letter(character):
    return "\u0621" <= character <= "\u063a" or "\u0641" <= character <= "\u064a" or "\u0671" <= character <= "\u06d3"


def read(text):
    text = unicodedata.normalize("NFC", text)
    text = "".join(str(ord(c) - 0x660) if "\u0660" <= c <= "\u0669" else c for c in text)
    text = re.sub(r"\(\s*\d+\s*/\s*\d+\s*\)", "", text).replace("\u0640", "")
    words = []
    for token in re.sub(r"[^\w\s\u064b-\u065f\u0670]", "", text).split():
        skeleton, letters, marks = "", [], []
        for character in unicodedata.normalize("NFC", token):
            if is_mark(character):
                marks.append(character)
                continue
            skeleton, marks = skeleton + character, []
            if is_letter(character):
                letters.append(marks)
        if skeleton:
            words.append((skeleton, [sorted(marks) for marks in letters]))
    return words


def plain_score(predictions, references):
    words = []  # for each: whether it is unmatched, and whether each letter is wrong
    for prediction, reference in zip(predictions, references, strict=True):
        given, wanted = read(prediction), read(reference)
        for tag, a, b, c, d in Levenshtein.opcodes([word for word, _ in wanted], [word for word, _ in given]):
            if tag == "equal":
                for (_, ours), (_, theirs) in zip(wanted[a:b], given[c:d], strict=True):
                    words.append((False, [x != y for x, y in zip(ours, theirs, strict=True)]))
            else:
                words += [(True, [True] * len(letters)) for _, letters in wanted[a:b] + given[c:d]]
    figures = {}
    for name, end in (("ce", None), ("noce", -1)):
        letters = [is_wrong for _, word in words for is_wrong in word[:end]]
        wrong_words = [is_unmatched or any(word[:end]) for is_unmatched, word in words]
        for metric, units in (("DER", letters), ("WER", wrong_words)):
            figures[f"{metric}_{name}"] = round(sum(units) / len(units) * 100, 2) if units else 0.0
    return figures
