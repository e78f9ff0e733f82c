#!/bin/bash
# Runs a matrix into a new folder of DIR, and fails if the history there shows a regression:
#   every night: jobs/nightly.slurm MATRIX.yaml DIR [options of history] -- [options of sbatch]
#   once:        sbatch jobs/nightly.slurm MATRIX.yaml DIR [options of history]
#SBATCH --job-name=cnnbench-nightly
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#SBATCH --export=NONE
#SBATCH --get-user-env
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=02:00:00
#SBATCH --mail-type=FAIL

# sbatch runs a copy of this file, and only scontrol knows where the original is.
installed=''
original=$0
[[ $SLURM_JOB_ID ]] && original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=\(.*\.slurm\).*/\1/p' | head -n 1)
for jobs in "$(dirname "$original")" "$installed" "$SLURM_SUBMIT_DIR/jobs"; do
  [[ -f $jobs/common.bash ]] && break
done
# shellcheck source=jobs/common.bash
source "$jobs/common.bash" || exit 2
run_night "$@"
