# shellcheck shell=bash
# What a cell's run.sh calls to set its toolchain up.

thread_variables=(OMP_NUM_THREADS OMP_PLACES OMP_PROC_BIND OMP_WAIT_POLICY OMP_THREAD_LIMIT
  GOMP_CPU_AFFINITY GOMP_SPINCOUNT KMP_AFFINITY KMP_HW_SUBSET KMP_BLOCKTIME MKL_NUM_THREADS
  OPENBLAS_NUM_THREADS TF_NUM_INTRAOP_THREADS TF_NUM_INTEROP_THREADS)

fail() {
  echo "error: $*" >&2
  exit 127
}

have() { type "$1" &> /dev/null; }

add_libraries() { export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$1; }

# `module` is a shell function, which a job, cron or another shell than bash does not hand on.
define_module() {
  local init
  for init in "${LMOD_PKG-}" "${MODULESHOME-}" /usr/share/lmod/lmod /usr/share/{m,M}odules; do
    # shellcheck source=/dev/null
    if ! have module && [[ -f $init/init/bash ]]; then source "$init/init/bash" || true; fi
  done
}

require_module() {
  define_module
  have module || fail 'neither Lmod nor Environment Modules is installed'
}

purge_modules() {
  require_module
  local srun config=${SLURM_CONF-} libraries=${LD_LIBRARY_PATH-}
  srun=$(type -P srun || true)
  module purge || true # Environment Modules fails if a sticky module stays
  [[ $srun && $srun != "$(type -P srun)" ]] || return 0

  # At this site Slurm is a module too, and ranks and commands still need it.
  local folder folders
  export PATH=${srun%/*}:$PATH ${config:+"SLURM_CONF=$config"}
  IFS=: read -ra folders <<< "$libraries"
  for folder in "${folders[@]}"; do
    if [[ $folder == "${srun%/*/*}"/* ]]; then add_libraries "$folder"; fi
  done
}

module_trees=()

# Puts a folder before the others. Both tools accept one that is absent, and would then load the
# site's module of the same name.
use_module_tree() {
  [[ -d $1 && -r $1 ]] || fail "the modulepath $1 is not a folder that can be read on $HOSTNAME"
  require_module
  export LMOD_CACHED_LOADS=no # a cache lacks what has just been installed
  module use "$1" || exit
  module_trees+=("$1")
}

# One at a time, since Environment Modules loads the rest of a list that has a missing one.
load_module() {
  local tree below
  module load "$1" && return
  for tree in "${module_trees[@]}"; do
    for below in "${tree%/}"/{modules/,}all; do # as EasyBuild lays out its prefix
      if [[ -e $below/$1 || -e $below/$1.lua ]]; then
        fail "$1 is in $below, so give that as the modulepath in place of $tree"
      fi
    done
  done
  exit 1
}

activate_conda() {
  if have "${CONDA_EXE:-conda}"; then
    eval "$("${CONDA_EXE:-conda}" shell.bash hook)" && conda activate "$1" || exit
  elif have "${MAMBA_EXE:-micromamba}"; then
    eval "$("${MAMBA_EXE:-micromamba}" shell hook -s bash)" && micromamba activate "$1" || exit
  else
    fail "neither conda nor micromamba is on the PATH, to activate $1"
  fi
  export PYTHONNOUSERSITE=1
}

activate_venv() {
  [[ -f $1/bin/activate ]] || fail "$1 is not a Python virtual environment"
  # shellcheck source=/dev/null
  source "$1/bin/activate" || exit
}

# Afterwards a thread variable that is set is the toolchain's own.
clear_threads() { unset "${thread_variables[@]}"; }

# set_threads EVENTS NAME=VALUE...: sets those thread variables, and unsets the others.
set_threads() {
  local file=$1 name own
  shift
  for name in "${thread_variables[@]}"; do
    own=${!name-}
    if [[ $own && " $* " != *" $name=$own "* ]]; then
      printf '{"event":"warning","text":"cnnbench overrides the toolchain'\''s %s=%s"}\n' \
        "$name" "${own//[^A-Za-z0-9,:=._-]/?}" >> "$file"
    fi
  done
  clear_threads
  export "${@?}"
}

gpu_variable=CUDA_VISIBLE_DEVICES

# HIP picks among the GPUs that ROCr leaves, and this makes the two choices one. Slurm sets both
# variables to the same list, and means it only once.
use_amd_gpus() {
  local hip=${HIP_VISIBLE_DEVICES-${CUDA_VISIBLE_DEVICES-unset}} positions
  gpu_variable=ROCR_VISIBLE_DEVICES
  unset HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES
  if [[ $hip != unset && $hip != "${ROCR_VISIBLE_DEVICES-unset}" ]]; then
    IFS=, read -ra positions <<< "$hip"
    if [[ ${ROCR_VISIBLE_DEVICES+set} ]]; then choose_gpus "${positions[@]}"; fi
    export ROCR_VISIBLE_DEVICES=${ROCR_VISIBLE_DEVICES-$hip}
  fi
  # Without the first, PyTorch reorders every tensor. MIOpen's database needs locks, which NFS may lack.
  export PYTORCH_MIOPEN_SUGGEST_NHWC=${PYTORCH_MIOPEN_SUGGEST_NHWC:-1}
  export MIOPEN_USER_DB_PATH=${MIOPEN_USER_DB_PATH:-${TMPDIR:-/tmp}/cnnbench-miopen-$EUID}
  mkdir -p "$MIOPEN_USER_DB_PATH"
}

use_intel_gpus() {
  gpu_variable=ZE_AFFINITY_MASK
  export ZE_ENABLE_PCI_ID_DEVICE_ORDER=1
}

# Prints the names of the GPUs at these positions among the visible ones.
name_gpus() {
  local id visible chosen=()
  IFS=, read -ra visible <<< "${!gpu_variable-$(seq -s, 0 1023)}"
  for id in "$@"; do
    [[ ${visible[id]-} ]] || fail "this job has no GPU $id"
    chosen+=("${visible[id]}")
  done
  (IFS=, && echo "${chosen[*]}")
}

# Hides all other GPUs.
choose_gpus() {
  local names
  names=$(name_gpus "$@")
  export "$gpu_variable=$names"
}

# note_gpus EVENTS POSITION...: tells the supervisor whose sensors to read. Only in the order of the
# PCI bus do CUDA and NVML mean the same GPU by a number.
note_gpus() {
  local names
  if [[ $gpu_variable != CUDA* || ${CUDA_DEVICE_ORDER-} == PCI_BUS_ID ]] &&
    names=$(name_gpus "${@:2}" 2> /dev/null); then
    printf '{"event":"visible_gpus","text":"%s"}\n' "${names//[^A-Za-z0-9.,-]/?}" >> "$1"
  fi
}

# A rank inherits its launcher's set-up, and so must be told what was there before.
note_workers() { workers_before=${CNNBENCH_WORKERS_BEFORE-$(type -ap cnnbench-worker || true)}; }

# Prints the worker that the set-up has put on the PATH, or else the one given.
find_worker() {
  local workers
  workers=$(type -ap cnnbench-worker || true)
  if [[ $workers && $workers != "${workers_before-}" ]]; then type -p cnnbench-worker; else echo "$1"; fi
}

# Adds the folders of the modules that this worker was built with (cmake/RunPath.cmake).
use_libraries_of() {
  local file=${1%/*}/../share/cnnbench/library-path
  if [[ -f $file && $(< "$file") ]]; then add_libraries "$(< "$file")"; fi
}

require_gpu_worker() { have "$1" || fail "this build has no GPU worker, $1: it was made without CUDA (CNNBENCH_CUDA=ON builds one)"; }

# Some environments have only one of the two names, so the first folder with either wins.
find_python() {
  local folder name folders
  IFS=: read -ra folders <<< "$PATH"
  for folder in "${folders[@]}"; do
    for name in python3 python; do
      if [[ -x $folder/$name ]]; then echo "$folder/$name" && return; fi
    done
  done
  fail 'the toolchain has no Python'
}
