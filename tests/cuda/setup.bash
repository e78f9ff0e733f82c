# shellcheck shell=bash
# A missing toolkit must fail this suite, not leave it empty.
export CNNBENCH_CUDA=ON
install_packages patchelf
