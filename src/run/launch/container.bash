# shellcheck shell=bash disable=SC2154 # run.sh sets cell, events and cnnbench_prefix
# Runs a cell's run.sh again inside a container.

# enter_container RUNTIME DEVICE IMAGE [INPUT]...
enter_container() {
  local device=$2 image=$3 inside=$cnnbench_prefix file shared=$cell is_rank=
  # These are SOURCE:TARGET, and read-only.
  local programs=("$inside:$inside")
  # A prefix of the system's would hide the container's own programs and libraries.
  if [[ $inside =~ ^/(usr(/local)?)?$ ]]; then
    inside=/.cnnbench programs=()
    for file in "$cnnbench_prefix"/{share/cnnbench,bin/cnnbench-worker*}; do
      programs+=("$file:$inside/${file#"$cnnbench_prefix"/}")
    done
  fi
  # Each runtime shows the working folder anyway, and Docker refuses to mount a path twice.
  for file in "${@:4}"; do
    [[ ! -e $file || $file/ == "$PWD"/* || ${programs[-1]} == "$file:$file" ]] || programs+=("$file:$file")
  done
  # Ranks meet through files in the cell's own folder.
  if [[ -f $cell/../ranks.json && ${cell##*/} == rank-* ]]; then shared=${cell%/*} is_rank=yes; fi
  "in_$1" "$cell/run.sh" "$events" inside "$inside"
}

# These take the arguments for bash, and read the variables of enter_container.

in_apptainer() {
  local runtime=apptainer options=(--bind "$shared")
  have apptainer || ! have singularity || runtime=singularity
  for file in "${programs[@]}"; do options+=(--bind "$file"); done
  if [[ $device == gpu ]]; then options+=("$([[ -e /dev/kfd ]] && echo --rocm || echo --nv)"); fi
  exec "$runtime" exec --no-privs "${options[@]}" "$image" bash "$@"
}

in_docker() {
  local options=(--volume "$PWD:$PWD" --volume "$shared:$shared")
  for file in "${programs[@]}"; do options+=(--volume "$file:ro"); done
  if [[ $device == gpu && ! -e /proc/driver/nvidia && -e /dev/dri ]]; then
    for file in /dev/kfd /dev/dri/render*; do
      if [[ -e $file ]]; then options+=(--device "$file" --group-add "$(stat -c %g "$file")"); fi
    done
    options+=(--env={CUDA,ROCR,HIP}_VISIBLE_DEVICES --env=ZE_AFFINITY_MASK)
  elif [[ $device == gpu ]]; then
    options+=(--gpus all --env CUDA_VISIBLE_DEVICES)
  fi
  # NCCL would otherwise take the containers for separate nodes, and use the network between them.
  if [[ $is_rank ]]; then options+=(--network=host --uts=host --pid=host); fi
  exec docker run --rm --init --ipc=host --user "$(id -u):$(id -g)" --workdir "$PWD" "${options[@]}" \
    --entrypoint bash -- "$image" "$@"
}

# enroot's hook brings in the driver if these are set. CUDA_VISIBLE_DEVICES then narrows the GPUs.
ask_enroot_for_gpus() {
  export NVIDIA_VISIBLE_DEVICES=void NVIDIA_DRIVER_CAPABILITIES=compute,utility
  if [[ $device == gpu ]]; then NVIDIA_VISIBLE_DEVICES=all; fi
}

in_enroot() {
  local options=() name
  ask_enroot_for_gpus
  for file in "${programs[@]/%/:none:x-create=auto,rbind,ro}" "$PWD:$PWD" "$shared:$shared"; do
    options+=(--mount "${file// /\\040}")
  done
  # It passes on no variable by itself, and MPI finds its launcher by these.
  for name in "${!NVIDIA_@}" "${!CUDA_VISIBLE@}" "${!ROCR_@}" "${!HIP_VISIBLE@}" "${!ZE_@}" \
    "${!SLURM@}" "${!PMI@}" "${!OMPI_@}" "${!NCCL_@}"; do
    options+=(--env "$name")
  done
  # This takes the place of the image's entry point.
  printf 'cd %q && exec "$@"\n' "$PWD" > "$cell/enroot.rc"
  exec enroot start --rw --rc "$cell/enroot.rc" "${options[@]}" -- "$image" bash "$@"
}

in_pyxis() {
  local mounts=("${programs[@]/%/:ro}" "$PWD:$PWD" "$shared:$shared") visible=()
  [[ ${SLURMD_NODENAME-} ]] || fail 'Pyxis works only inside a Slurm job'
  # shellcheck source=src/run/launch/launcher.bash
  source "$cnnbench_prefix/share/cnnbench/launcher.bash"
  ask_enroot_for_gpus
  if [[ $device == gpu ]]; then IFS=, read -ra visible <<< "${CUDA_VISIBLE_DEVICES-${ROCR_VISIBLE_DEVICES-${ZE_AFFINITY_MASK-}}}"; fi
  ask_for_gpus ${#visible[@]}
  exec_step --mpi=none --nodes=1 --ntasks=1 --nodelist="$SLURMD_NODENAME" "${gres[@]}" \
    --container-image="$image" --container-mounts="$(IFS=, && echo "${mounts[*]}")" \
    --container-workdir="$PWD" --container-env=NVIDIA_VISIBLE_DEVICES,NVIDIA_DRIVER_CAPABILITIES -- bash "$@"
}
