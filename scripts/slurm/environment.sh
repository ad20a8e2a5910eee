# Sourced by every job. An environment that was active at submission wins; else `venv`, as the README makes it.
set -euo pipefail
if [ -z "${VIRTUAL_ENV:-}${CONDA_PREFIX:-}" ] && [ -f venv/bin/activate ]; then
    source venv/bin/activate
fi
export TOKENIZERS_PARALLELISM=false PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True PYTHONUNBUFFERED=1
