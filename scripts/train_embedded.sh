#!/usr/bin/env bash
# The embedded model's recipe, from the corpus to a checked export in outputs/model. Run it again to resume.
#
#   scripts/train_embedded.sh CORPUS MODERN_VALIDATION [options of `diacritics train`]
#
# CORPUS holds classical/, lexicon/ and modern/. It is not read once outputs/corpus exists.
# Add `--init embedded` to go on from the shipped weights. On a GPU, add `--windows 512 --steps 20000`.
set -euo pipefail
corpus=${1:?the corpus folder} modern_validation=${2:?a file of marked modern text}
shift 2

# Without these, glibc returns every large tensor to the system and faults it in again at the next step.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_ARENA_MAX=1

[ -d outputs/corpus ] ||
    diacritics prepare "$corpus"/{classical,lexicon,modern} --exclude "$modern_validation" --output outputs/corpus

# Hadith repeats itself, and modern expository prose is what users bring and the corpus lacks.
diacritics train outputs/corpus --output outputs/model --steps 10000 \
    --validate fadel-val --validate "$modern_validation" \
    --weight 'classical/*=0.5' --weight 'classical/hadith*=0.2' --weight 'classical/shia*=0.2' \
    --weight 'classical/tashkeela*=0.7' \
    --weight 'modern/*=6' --weight 'modern/bible*=1.5' --weight 'modern/machine*=8' --weight 'modern/hindawi*=4' \
    --weight 'modern/arramooz*=3' --weight 'modern/mabda*=3' --weight 'modern/padt*=8' --weight 'modern/tashkeela*=10' \
    "$@"
