#!/bin/bash
#SBATCH --job-name=gemma_lora_50pct
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:3
#SBATCH --constraint=a100
#SBATCH --cpus-per-task=24
#SBATCH --mem=200G
#SBATCH --time=16:00:00
#SBATCH --output=logs/%x_%j.out
#SBATCH --error=logs/%x_%j.err
export DIAC_TRAIN_FRACTION=0.5 DIAC_RUN_TAG=50pct
scripts/slurm/torchrun.sh Trained_Models/Gemma_4_LoRA_Diacritization/Train_LoRA_Gemma_4_Diacritization.py
