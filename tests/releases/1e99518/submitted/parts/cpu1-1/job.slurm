#!/bin/bash
#SBATCH --exclusive
#SBATCH --export="NONE"
#SBATCH --get-user-env
#SBATCH --job-name="cnnbench-cpu1"
#SBATCH --mem="0"
#SBATCH --nodes="1"
#SBATCH --open-mode="append"
#SBATCH --output="/srv/bench/submitted/logs/%x-%j.out"
#SBATCH --signal="B:USR1@120"
source /opt/cnnbench/share/cnnbench/jobs/common.bash || exit 2
folder=/srv/bench/submitted
task=${SLURM_ARRAY_TASK_ID:-1}
trap 'echo $SECONDS $((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES)) \
  $((SLURM_GPUS_ON_NODE * SLURM_JOB_NUM_NODES)) >> "$folder/logs/$SLURM_JOB_ID.usage"' EXIT
run_matrix - "$folder/matrix.yaml" --resume --out "$folder/parts/cpu1-$task" --part "$task/1" '--only=entry=1'
