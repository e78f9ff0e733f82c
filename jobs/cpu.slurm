#!/bin/bash
# Runs a matrix's CPU cells: sbatch jobs/cpu.slurm [MATRIX.yaml] [options of run]
# Put your site's options before the script's name, as in: sbatch -A ACCOUNT -p QUEUE jobs/cpu.slurm
#SBATCH --job-name=cnnbench-cpu
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#SBATCH --export=NONE
#SBATCH --get-user-env
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@120

# Slurm runs a copy of this file, and only scontrol knows where the original is.
installed=''
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=\(.*\.slurm\).*/\1/p' | head -n 1)
for jobs in "${original%/*}" "$installed" "$SLURM_SUBMIT_DIR/jobs"; do
  [[ -f $jobs/common.bash ]] && break
done
# shellcheck source=jobs/common.bash
source "$jobs/common.bash" || exit 2
run_matrix hprc.yaml "$@" --only device=cpu
