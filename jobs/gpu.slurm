#!/bin/bash
# Runs a matrix's GPU cells: sbatch jobs/gpu.slurm [MATRIX.yaml] [options of run]
# Put your site's options before the script's name, as in: sbatch -A ACCOUNT -p QUEUE jobs/gpu.slurm
# For another number of GPUs than two, add for example --gres=gpu:8 there.
#SBATCH --job-name=cnnbench-gpu
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#SBATCH --export=NONE
#SBATCH --get-user-env
#SBATCH --nodes=1
#SBATCH --gres=gpu:2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120

# Slurm runs a copy of this file, and only scontrol knows where the original is.
installed=''
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=\(.*\.slurm\).*/\1/p' | head -n 1)
for jobs in "${original%/*}" "$installed" "$SLURM_SUBMIT_DIR/jobs"; do
  [[ -f $jobs/common.bash ]] && break
done
# shellcheck source=jobs/common.bash
source "$jobs/common.bash" || exit 2
CNNBENCH_DEFAULT_GPUS=$(requested_gpus) run_matrix hprc.yaml "$@" --only device=gpu
