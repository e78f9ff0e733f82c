#!/bin/bash
#SBATCH --exclusive
#SBATCH --export="NONE"
#SBATCH --get-user-env
#SBATCH --job-name="cnnbench-node"
#SBATCH --mem="0"
#SBATCH --nodes="1"
#SBATCH --open-mode="append"
#SBATCH --output="/srv/bench/accepted/logs/%x-%j.out"
#SBATCH --signal="B:USR1@120"
source /opt/cnnbench/share/cnnbench/jobs/common.bash || exit 2
folder=/srv/bench/accepted
"$cnnbench" node --json > "$1.json"
trap 'echo $SECONDS $((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES)) \
  $((SLURM_GPUS_ON_NODE * SLURM_JOB_NUM_NODES)) >> "$folder/logs/$SLURM_JOB_ID.usage"' EXIT
run_matrix - "$folder/matrix.yaml" --resume --out "$1" '--set=expect={cores: 64}' '--set=repeats=2'
