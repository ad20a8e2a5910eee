#!/bin/bash
#SBATCH --job-name=qwen_08b_lora_3gpu
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:3
#SBATCH --constraint=a100
#SBATCH --cpus-per-task=24
#SBATCH --mem=200G
#SBATCH --time=16:00:00
#SBATCH --output=logs/%x_%j.out
#SBATCH --error=logs/%x_%j.err
export DIAC_TRAIN_FRACTION=1.0 DIAC_RUN_TAG=100pct
scripts/slurm/torchrun.sh Trained_Models/Qwen_3_5_0_8B_LoRA_Diacritization/Train_LoRA_Qwen_3_5_0_8B_Diacritization.py
