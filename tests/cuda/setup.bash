# shellcheck shell=bash
# A missing toolkit must fail this suite, not leave it empty.
configuration+=(-DCNNBENCH_CUDA=ON)
