#!/usr/bin/env bash
# One worker on each of four nodes:  sbatch train.sbatch DATA --label LABEL --out SHARED_FOLDER
# A job that is submitted or queued again resumes from its last checkpoint.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --requeue
set -euo pipefail

MILLRACE_WORKER_ADDRESSES=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed 's/$/:7000/' | paste -sd ,)
MILLRACE_JOB_SECRET=$(openssl rand -hex 32)
export MILLRACE_WORKER_ADDRESSES MILLRACE_JOB_SECRET

srun --kill-on-bad-exit bash -c 'MILLRACE_WORKER_INDEX=$SLURM_NODEID exec millrace train "$@"' worker "$@"
