# shellcheck shell=bash
# What the frameworks suite needs: the three frameworks, their model libraries, Fashion-MNIST,
# Apptainer, Lmod, MPI and a browser.

install_packages lmod libopenmpi-dev openmpi-bin python3-venv chromium dataset-fashion-mnist
command -v micromamba > /dev/null || { echo 'The frameworks suite needs micromamba.' >&2 && exit 2; }
make_environment torch with_conda python=3.12 pytorch-cpu torchvision timm transformers jemalloc
make_environment tf with_conda python=3.12 tensorflow-cpu jemalloc
make_environment apptainer with_conda apptainer
make_environment jax with_pip jax
make_environment browser with_pip playwright==1.66.1 axe-playwright-python==0.1.8
