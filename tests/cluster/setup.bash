# shellcheck shell=bash
# What the cluster suite needs. It starts a Slurm of its own, and so must run as root.

install_packages slurmctld slurmd slurm-client munge iproute2 libpmix-dev libopenmpi-dev openmpi-bin \
  lmod tcl python3-venv make patch patchelf git
make_environment eb with_pip 'easybuild~=5.4' pycodestyle
