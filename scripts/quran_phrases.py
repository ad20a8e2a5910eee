"""Write the hashes by which `correct` knows a Quranic quotation: python scripts/quran_phrases.py QURAN.txt"""

import sys
from pathlib import Path

import numpy as np

from diacritics.data.files import read_lines
from diacritics.editor.alignment import forms_in
from diacritics.editor.features import is_letters
from diacritics.tasks.protection import QUOTATIONS, hash_phrases

words = [form for line in read_lines(Path(sys.argv[1])) for form in forms_in(line) if is_letters(form)]
np.save(QUOTATIONS, np.unique(hash_phrases(words)).astype(np.uint32))
