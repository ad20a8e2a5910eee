#!/bin/bash
# Inside a Slurm job: run a training script with one rank for each GPU of each node. NPROC_PER_NODE overrides that.
source scripts/slurm/environment.sh

ranks=${NPROC_PER_NODE:-${SLURM_GPUS_ON_NODE:-1}}
cores=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$((cores > ranks ? cores / ranks : 1))

if [ "$SLURM_JOB_NUM_NODES" -eq 1 ]; then
    exec python -m torch.distributed.run --standalone --nnodes=1 --nproc_per_node="$ranks" "$@"
fi
# One task a node, since torchrun starts the ranks.
first=$(scontrol show node "$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
exec srun --kill-on-bad-exit --cpus-per-task="$cores" \
    bash -c 'exec python -m torch.distributed.run --node_rank="$SLURM_NODEID" "$@"' torchrun \
    --nnodes="$SLURM_JOB_NUM_NODES" --nproc_per_node="$ranks" \
    --master_addr="$first" --master_port=$((20000 + SLURM_JOB_ID % 10000)) "$@"
