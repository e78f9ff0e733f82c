# shellcheck shell=bash
# What the frameworks suite needs: the three frameworks, Apptainer, Lmod, MPI and a browser.

install_packages lmod libopenmpi-dev openmpi-bin python3-venv chromium
command -v micromamba > /dev/null || { echo 'The frameworks suite needs micromamba.' >&2 && exit 2; }
export CNNBENCH_ENVS=${CNNBENCH_ENVS:-$HOME/.cache/cnnbench}

make_conda_environment() {
  [[ -d $CNNBENCH_ENVS/$1 ]] ||
    micromamba create --yes --quiet --prefix "$CNNBENCH_ENVS/$1" --channel conda-forge "${@:2}"
}

make_conda_environment torch python=3.12 pytorch-cpu torchvision jemalloc
make_conda_environment tf python=3.12 tensorflow-cpu jemalloc
make_conda_environment apptainer apptainer
if [[ ! -d $CNNBENCH_ENVS/jax ]]; then
  python3 -m venv "$CNNBENCH_ENVS/jax"
  "$CNNBENCH_ENVS/jax/bin/pip" install --quiet jax
fi
