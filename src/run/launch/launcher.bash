# shellcheck shell=bash disable=SC2154 # the script that sources this sets cell and workers_before
# The ways to start a cell's ranks. Each takes the command last, and does not return.

# cnnbench itself may be a task of some launcher, whose numbers the ranks must not take for theirs.
unset CNNBENCH_RANK OMPI_COMM_WORLD_RANK PMI_RANK PMI_SIZE PMI_FD

# start_here RANKS
start_here() {
  local rank
  for ((rank = 0; rank < $1; rank++)); do
    # The others would wait for a rank whose supervisor is killed.
    { CNNBENCH_RANK=$rank "${@:2}" || [[ -f $cell/rank-$rank/run.json ]] || echo $rank >> "$cell/abort"; } &
  done
  wait
  trap - EXIT
  [[ ! -s $cell/abort ]]
  exit
}

# start_by_mpirun RANKS. Each rank takes its own cores. Left alone, mpirun would bind it to one.
start_by_mpirun() {
  have mpirun || fail 'several ranks need mpirun, or a Slurm job'
  export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  export I_MPI_PIN=off CNNBENCH_WORKERS_BEFORE=$workers_before
  if ((EUID == 0)); then export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; fi
  exec mpirun -n "$@"
}

# exec_step OPTION... -- COMMAND...: a step on all that the job has on its nodes, beside any other.
exec_step() {
  local options=() memory=() name
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  # srun reads these as options. They describe the job or an outer step, and clash with ours.
  unset SLURM_EXPORT_ENV {SLURM,SRUN}_CPUS_PER_TASK SLURM_{TRES_PER_TASK,HINT,EXACT,EXCLUSIVE,NPROCS} \
    "${!SLURM_NTASKS@}" "${!SLURM_CPU_BIND@}" SLURM_DISTRIBUTION SLURM_{CPUS_PER_GPU,THREADS_PER_CORE}
  # These clash with each other, and the command still needs them as its limit.
  for name in "${!SLURM_MEM_PER_@}"; do memory+=("$name=${!name}") && unset "$name"; done
  exec srun --export=ALL --overlap --whole --cpu-bind=none "${options[@]}" /usr/bin/env "${memory[@]}" "${@:2}"
}

# Sets gres to the options that give a step this many GPUs on each node. By itself it would get
# only those that the job asked for, and an exclusive job holds more.
ask_for_gpus() {
  gres=()
  [[ $1 -gt 0 && ${SLURM_JOB_GPUS-}${SLURM_STEP_GPUS-} ]] || return 0
  unset SLURM_GPUS SLURM_GPUS_PER_{NODE,SOCKET,TASK} SLURM_{GPU,TRES}_BIND
  gres=("--gres=gpu:$1")
}

# start_by_srun NODES RANKS_PER_NODE GPUS_PER_NODE
start_by_srun() {
  ask_for_gpus "$3"
  export CNNBENCH_WORKERS_BEFORE=$workers_before
  exec_step --kill-on-bad-exit --nodes="$1" --ntasks=$(($1 * $2)) --ntasks-per-node="$2" \
    --distribution=block ${SLURMD_NODENAME:+"--nodelist=$SLURMD_NODENAME"} "${gres[@]}" -- "${@:4}"
}

# Runs a command on the first node of an allocation. The step spans them all, because what the job
# asked for may be a total over its nodes. Its other tasks end at once, so none may wait for them.
enter_allocation() {
  # shellcheck disable=SC2016 # for the step's shell
  exec_step --mpi=none --disable-status --wait=0 --nodes="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
    --ntasks="$SLURM_JOB_NUM_NODES" -- \
    bash -c 'unset SLURM_STEP_NUM_TASKS; ((SLURM_PROCID > 0)) || exec "$@"' bash "$@"
}

# Leaves the site's default plug-in for MPI in place, unless this worker's MPI cannot use it.
choose_mpi_plugin() {
  local evidence wanted default
  [[ -z ${SLURM_MPI_TYPE-} ]] || return 0
  # A worker that is a script shows no libraries.
  evidence=$(use_libraries_of "$1" && ldd "$1" 2> /dev/null | grep -E 'lib(mpi|pmi)' || mpirun --version 2>&1 || true)
  case $evidence in
    */cray/*) return ;;
    *libmpi.so.40* | *libpmix* | *'Open MPI'*) wanted=pmix ;;
    *libmpi.so.12* | *libmpich* | *HYDRA* | *'Intel(R) MPI'*) wanted=pmi2 ;;
    *) return ;;
  esac
  if [[ ${I_MPI_ROOT-} && $wanted == pmi2 ]]; then use_slurms_pmi; fi
  default=$(scontrol show config | sed -n 's/^MpiDefault *= *//p')
  [[ $default != "$wanted"* && $default != cray* ]] || return 0
  # Open MPI before version 5 can be built for PMI-2, at a site that has no PMIx.
  [[ $(srun --mpi=list 2>&1) == *"$wanted"* ]] || wanted=pmi2
  export SLURM_MPI_TYPE=$wanted
}

# Intel MPI talks to srun only through Slurm's own library.
use_slurms_pmi() {
  local slurm library
  slurm=$(dirname "$(realpath "$(type -P srun)")")/..
  for library in {"$slurm",/usr}/{lib64,lib,lib/*-linux-gnu}/libpmi2.so{,.0}; do
    if [[ -z ${I_MPI_PMI_LIBRARY-} && -f $library ]]; then export I_MPI_PMI_LIBRARY=$library; fi
  done
}
