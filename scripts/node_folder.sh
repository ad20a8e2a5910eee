#!/usr/bin/env bash
# Prints the folder of a Node.js that is new enough for the site, first installing one from conda-forge if need be.
#   export PATH="$(scripts/node_folder.sh):$PATH"
set -euo pipefail

is_new_enough() { [ "$(printf 'v22.23.4\n%s\n' "$("$1" --version 2>/dev/null)" | sort -V | head -n 1)" = v22.23.4 ]; }

if is_new_enough node; then
    dirname "$(command -v node)"
    exit
fi
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/diacritics/node"
if ! is_new_enough "$prefix/bin/node"; then
    command -v micromamba >/dev/null || { echo "Install Node.js 22.23.4 or later, or micromamba." >&2 && exit 1; }
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge 'nodejs=24' >&2
fi
echo "$prefix/bin"
