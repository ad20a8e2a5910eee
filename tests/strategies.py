"""Generators of awkward Arabic text."""

from hypothesis import strategies as st

LETTERS = "اااللللوويييىةأإآءؤئبتدرسشكمنهٱیکپﻻﻷﺑﺮﰲﷲ"
MARKS = "\u064b\u064c\u064d\u064e\u064e\u064f\u0650\u0651\u0651\u0652"
SIGNS = "\u0653\u0654\u0655\u0670\u06e1\u06da\u0640\u200c\u200f\u0656"
OTHERS = " \t\r\n\u00a0\u2028.،؟()/@:5٥xé\u0301😀\U0001d7d8\x00\ufeff\ufdfa"
WORDS = ["الشمس", "والقمر", "في", "على", "كتبوا", "شيئاً", "إلاّ", "www.a.b/قول", "بريد@مثال.مصر", "(4 / 25)"]

bare_words = st.text(LETTERS, min_size=1, max_size=8)
messy_words = st.text(LETTERS + MARKS + SIGNS, min_size=1, max_size=10)
texts = st.lists(
    st.one_of(
        bare_words, messy_words, st.sampled_from(WORDS), st.just(" "), st.text(OTHERS, max_size=3), st.text(max_size=2)
    ),
    max_size=14,
).map("".join)
