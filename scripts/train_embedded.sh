#!/usr/bin/env bash
# The embedded model's recipe, from the corpus to a checked export in outputs/model. Run it again to resume.
#
#   scripts/train_embedded.sh CORPUS MODERN_VALIDATION [options of `diacritics train`]
#
# CORPUS holds classical/, lexicon/ and modern/. It is not read once outputs/corpus exists.
# Add `--init embedded` to go on from the shipped weights. On a GPU, add `--windows 512 --steps 20000`.
set -euo pipefail
corpus=${1:?the corpus folder} modern_validation=${2:?a file of marked modern text}
data=$(dirname "$0")/../data
shift 2

# Without these, glibc returns every large tensor to the system and faults it in again at the next step.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_ARENA_MAX=1

# Of two equal lines the first is kept, and the labelled vocabulary counts for more than the other word lists.
[ -d outputs/corpus ] ||
    diacritics prepare "$data/labelled" "$corpus"/{classical,lexicon,modern} --output outputs/corpus \
        --exclude "$modern_validation" --exclude "$data/validation/news.txt"

# Hadith repeats itself, and modern expository prose is what users bring and the corpus lacks.
diacritics train outputs/corpus --output outputs/model --steps 20000 \
    --validate fadel-val --validate "$modern_validation" --validate "$data/validation/news.txt" \
    --weight 'classical/*=0.4' --weight 'classical/hadith*=0.15' --weight 'classical/shia*=0.15' \
    --weight 'classical/tashkeela*=0.7' \
    --weight 'modern/*=4' --weight 'modern/bible*=1' --weight 'modern/machine*=8' --weight 'modern/hindawi*=3' \
    --weight 'modern/arramooz*=3' --weight 'modern/mabda*=2' --weight 'modern/padt*=10' --weight 'modern/tashkeela*=12' \
    --weight 'labelled/*=14' --weight 'labelled/news*=20' \
    "$@"
