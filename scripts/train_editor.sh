#!/usr/bin/env bash
# The embedded editor's recipe, from the corpus to a checked export in outputs/editor. Run it again to resume.
#
#   scripts/train_editor.sh CORPUS [options of `diacritics train`]
#
# CORPUS holds plain/, correction/, classical/, modern/ and lexicon/. DIACRITICS_DATA must hold the correction sets.
# Add `--init embedded` to go on from the shipped weights. On a GPU, add `--windows 512 --steps 20000`.
set -euo pipefail
corpus=${1:?the corpus folder} data=$(dirname "$0")/../data
shift

# Without these, glibc returns every large tensor to the system and faults it in again at the next step.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_ARENA_MAX=1

# Sources of weight 0 only add words to the vocabulary. Questions and speech are scarce, and so are read more often.
diacritics train --task correction --output outputs/editor --steps 7800 --windows 96 --learning-rate 0.006 \
    "$corpus"/{plain,lexicon} "$data/editing/prose" "$data/labelled/news-and-features.txt" \
    "$corpus"/classical/{hadith-bukhari,tafsir-qasimi,quran-simple}.txt.xz \
    "$corpus"/modern/{bible-nav,hindawi-children-pd,machine-fushalab,arramooz-examples,mabda-qiraa}.txt.xz \
    --pairs "$data/editing/pairs/grammar.tsv" --pairs "$data/editing/pairs/comments.tsv" \
    --real-pairs "$corpus/correction/zaebuc-train.tsv" \
    --validate zaebuc-dev --validate "$data/validation/comments.tsv" \
    --weight 'plain/hindawi*=0.6' --weight 'plain/news*=1.2' --weight 'plain/qa*=3' \
    --weight 'plain/tatoeba*=3' --weight 'prose/*=8' --weight 'hadith*=0.2' --weight 'tafsir*=0.2' \
    --weight 'news-and*=4' --weight 'machine*=2' --weight 'hindawi-children*=1.5' \
    --weight 'arramooz*=0.5' --weight 'quran*=0' --weight 'lexicon/*=0' \
    "$@"
