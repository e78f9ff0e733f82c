"""`train --variable_update=horovod` under srun, and under mpirun in a job."""

import shlex
import subprocess

import pytest
from train_lines import ALONE, JOINED, assert_one_job

pytestmark = pytest.mark.usefixtures("two_cores")


@pytest.fixture
def train(user):
    return [user.program, *JOINED, "--device=cpu"]


@pytest.fixture
def plugin(user):
    libraries = subprocess.check_output(["ldd", f"{user.worker}-mpi"], text=True)
    return "--mpi=pmi2" if "libmpich" in libraries else "--mpi=pmix"


@pytest.mark.parametrize("nodes", [1, 2])
def test_srun_joins_its_tasks(user, slurm, train, plugin, nodes):
    assert_one_job(slurm("srun", plugin, f"-N{nodes}", "-n2", *train), user(*ALONE).stdout)
    assert not list(user.folder.glob("*cnnbench*"))


@pytest.mark.parametrize("nodes", [1, 2])
def test_mpirun_joins_its_ranks_in_a_job(user, slurm, train, nodes):
    allow = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"
    line = f"{allow} OMPI_MCA_oob_tcp_if_include=lo mpirun -n 2 {shlex.join(map(str, train))}"
    slurm("sbatch", "--wait", f"-N{nodes}", "-n2", "-o", "job.log", "--wrap", line)
    text = (user.folder / "job.log").read_text()
    assert_one_job(text, user(*ALONE).stdout)
    assert f"2 ranks on {nodes} node" in text


def test_a_job_of_two_tasks_that_starts_no_step_trains_alone(user, slurm, train):
    slurm("sbatch", "--wait", "-n2", "-o", "job.log", "--wrap", shlex.join(map(str, train)))
    assert "Batch size:  4 global" in (user.folder / "job.log").read_text()


def test_one_command_in_an_allocation_of_two_nodes_trains_alone(slurm, train):
    assert "Batch size:  4 global" in slurm("salloc", "-N2", *train)


def test_srun_without_a_plugin_for_mpi_says_what_to_add(user, slurm, train):
    line = f"srun --mpi=none {shlex.join(map(str, train))}"
    slurm("sbatch", "--wait", "-n2", "-o", "job.log", "--wrap", line, status=1)
    text = (user.folder / "job.log").read_text()
    assert "srun --mpi=pmix" in text
    assert "total images/sec" not in text
