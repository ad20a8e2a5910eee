#!/bin/bash
#SBATCH --job-name=gemma_qwen_test
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:1
#SBATCH --constraint=a100
#SBATCH --cpus-per-task=8
#SBATCH --mem=100G
#SBATCH --time=30:00:00
#SBATCH --output=logs/%x_%j.out
#SBATCH --error=logs/%x_%j.err
# Submit from the checkout. `sbatch --array=0-3` splits the run into four shards; arguments go to the script.
source scripts/slurm/environment.sh

shard=$(((${SLURM_ARRAY_TASK_ID:-0} - ${SLURM_ARRAY_TASK_MIN:-0}) / ${SLURM_ARRAY_TASK_STEP:-1}))
python Tested_Models/ibex_config/Gemma_Qwen_test.py --shard "$shard/${SLURM_ARRAY_TASK_COUNT:-1}" "$@"
