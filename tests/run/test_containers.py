"""What each container runtime is asked for. The frameworks suite runs the real Apptainer."""

import os
import subprocess

import pytest

# It notes its arguments, and runs the command at their end on this machine.
RUNTIME = """#!/bin/bash
echo "$*" >> calls
while [[ $1 != */run.sh ]]; do shift; done
exec bash "$@"
"""
PROGRAMS = {"apptainer": "apptainer", "docker": "docker", "enroot": "enroot", "pyxis": "srun"}


@pytest.fixture
def runtimes(user):
    for program in PROGRAMS.values():
        user.write(f"bin/{program}", RUNTIME)
    return {"PATH": f"{user.folder}/bin:{os.environ['PATH']}", "SLURMD_NODENAME": "n1"}


@pytest.mark.parametrize(
    ("runtime", "words"),
    [
        ("enroot", "-- my image bash"),
        ("Pyxis", "--container-image=my image"),
        ("docker", "-- my image"),
    ],
)
def test_a_cell_runs_in_its_runtime(user, runtimes, runtime, words):
    toolchain = {"container": "my image", "container_runtime": runtime}
    (row,) = user.run(env=runtimes, toolchains={"boxed": toolchain})
    assert words in (user.folder / "calls").read_text()
    assert user.result(row)["toolchain_settings"]["container_runtime"] == runtime.lower()


@pytest.mark.parametrize("runtime", PROGRAMS)
def test_the_prefix_of_a_package_is_not_bound_over_the_containers_own(user, runtimes, runtime):
    share = user.build / "share/cnnbench"
    script = f"""for name in toolchain launcher container; do source {share}/$name.bash; done
source() {{ :; }}; cell=$PWD events=e cnnbench_prefix=/usr; enter_container {runtime} cpu image"""
    user.write("run.sh", 'echo "$3"')
    inside = subprocess.check_output(
        ["bash", "-c", script], cwd=user.folder, env=runtimes, text=True
    )
    calls = (user.folder / "calls").read_text()
    assert inside == "/.cnnbench\n"
    assert "/usr/share/cnnbench:/.cnnbench/share/cnnbench" in calls
    assert "/usr:" not in calls


def test_mpi_under_pyxis_is_refused(user, runtimes, two_ranks):
    toolchains = {"boxed": {"container": "image", "container_runtime": "pyxis"}}
    (row,) = user.run(status=1, env=runtimes, devices=two_ranks, toolchains=toolchains)
    assert (row["status"], "enroot" in row["reason"]) == ("unavailable", True)
