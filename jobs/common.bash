# shellcheck shell=bash
# What the job scripts share. It works from a built checkout and from an install.

here=$(dirname "${BASH_SOURCE[0]}")
for cnnbench in "$here"/../{build,../..}/bin/cnnbench; do
  [[ -x $cnnbench ]] && break
done
if [[ ! -x $cnnbench ]]; then
  echo "cnnbench is not built beside $here; run scripts/quickstart first" >&2
  exit 2
fi

# Under --export=NONE, steps would otherwise start with an empty environment.
unset SLURM_EXPORT_ENV
export CNNBENCH_JOB_SCRIPT=$0

# One task of an array has the id of the whole, so each goes by its number, as in squeue.
job_label() { echo "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"; }

# For `cnnbench status`, after Slurm has forgotten the job.
note_nodes() { echo "$SLURM_JOB_NODELIST" > "$1/$(job_label).nodes"; }

show() {
  [[ -f $1 ]] || return 0 # cnnbench finds a shipped matrix by its name, and says where
  echo "==== $1"
  cat "$1"
  echo "===="
}

# run_matrix DEFAULT [MATRIX] OPTIONS...
run_matrix() {
  local matrix=$here/../configs/$1 status driver out_of_time=
  shift
  if (($#)) && [[ $1 != -* ]]; then matrix=$1 && shift; fi
  show "$0"
  show "$matrix"
  "$cnnbench" run "$matrix" "$@" &
  driver=$!
  # The warning of the time limit reaches only this shell.
  trap 'out_of_time=yes; kill -USR1 $driver' USR1
  trap 'kill -TERM $driver 2> /dev/null' TERM
  until wait $driver; status=$?; ! kill -0 $driver 2> /dev/null; do :; done
  # A requeued job resumes its folder. The cap ends one whose next cell never fits the time.
  if [[ $out_of_time ]] && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < 5)); then
    scontrol requeue "$(job_label)"
  fi
  return "$status"
}

# An exclusive job holds all of its node's GPUs. This prints how many it asked for.
requested_gpus() {
  local request=${SLURM_GPUS_PER_NODE:-${SLURM_GPUS-}}
  [[ $request ]] || request=$(scontrol show job "$SLURM_JOB_ID" | grep -m 1 -oP 'TresPerNode=\S*?\Kgpu[^, ]*')
  if [[ $request =~ (^|[:=])([0-9]+)$ ]]; then echo "${BASH_REMATCH[2]}"; elif [[ $request ]]; then echo 1; fi
}

run_audit() {
  show "$0"
  if (($#)) && [[ $1 != -* ]]; then show "$1" && set -- --matrix "$@"; fi
  if [[ " $* " != *' -- '* ]]; then
    set -- "$@" -- "$cnnbench" train --model=resnet50 --batch_size=16 --num_batches=10
  fi
  exec "$cnnbench" audit --json "cnnbench-audit-$SLURM_JOB_ID.json" "$@"
}

# run_night MATRIX DIR [options of history] [-- options of sbatch]
run_night() {
  local all=("$@") options=() status
  if (($# < 2)) || [[ ! -f $1 && ! -f $here/../configs/${1%.yaml}.yaml ]]; then
    echo "usage: nightly.slurm MATRIX.yaml DIR [options of history] -- [options of sbatch]" >&2
    return 2
  fi
  shift 2
  while (($#)) && [[ $1 != -- ]]; do options+=("$1") && shift; done
  # The next night is queued first, so that it comes whatever happens to this one.
  if (($#)) && ((${SLURM_RESTART_COUNT:-0} == 0)); then
    sbatch --begin=02:00 "${@:2}" "$here/nightly.slurm" "${all[@]}" || return
    [[ $SLURM_JOB_ID ]] || return 0
  fi
  "$cnnbench" run "${all[0]}" --out "${all[1]}/$(date -u +%Y-%m-%d-%H%M%S)"
  status=$?
  ((status <= 1)) || return "$status"
  "$cnnbench" history "${all[1]}" --fail-on-regression --since 30d "${options[@]}" && return "$status"
}
