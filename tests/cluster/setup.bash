# shellcheck shell=bash
# What the cluster suite needs. It starts a Slurm of its own, and so must run as root.

install_packages slurmctld slurmd slurm-client munge iproute2 libpmix-dev libopenmpi-dev openmpi-bin \
  lmod tcl python3-venv make patch git
export CNNBENCH_ENVS=${CNNBENCH_ENVS:-$HOME/.cache/cnnbench}
if [[ ! -x $CNNBENCH_ENVS/eb/bin/eb ]]; then
  python3 -m venv "$CNNBENCH_ENVS/eb"
  "$CNNBENCH_ENVS/eb/bin/pip" install --quiet 'easybuild~=5.4' pycodestyle
fi
