"""Cores, on nodes whose cores have two threads each."""

import json

import pytest

by_thread = pytest.mark.site(binds=False, cores=4, threads=2)
by_core = pytest.mark.site(binds=False, cores=4, threads=2, counts_threads=False)


@pytest.fixture(autouse=True)
def real_cores(user):
    if user.json("node")["usable_cores"] < 2:
        pytest.skip("needs two cores")


@pytest.mark.parametrize(
    ("options", "cores"),
    [
        pytest.param(["-c2"], 1, marks=by_thread),
        pytest.param(["-c4"], 2, marks=by_thread),
        pytest.param(["-c2", "--threads-per-core=1"], 2, marks=by_thread),
        pytest.param(["-c2", "--hint=nomultithread"], 2, marks=by_thread),
        pytest.param(["-c1", "--threads-per-core=1"], 1, marks=by_thread),
        pytest.param(["-c2"], 2, marks=by_core),
    ],
)
def test_a_run_and_its_audit_count_the_cores_that_were_granted(user, slurm, options, cores):
    audit = f"{user.program} audit --json audit.json -- sleep 0.3"
    slurm(
        "sbatch", "--wait", *options, "--wrap", f"{user.program} node --json > node.json; {audit}"
    )
    assert json.loads((user.folder / "node.json").read_text())["usable_cores"] == cores
    assert json.loads((user.folder / "audit.json").read_text())["cores_granted"] == cores


@by_thread
def test_the_audit_advises_the_cpus_that_make_up_the_cores(user, slurm):
    step = "srun -n1 -c2 taskset -c 0 timeout 2 sh -c 'while :; do :; done'"
    script = (
        f"{step} & sleep 0.5; {user.program} audit --job $SLURM_JOB_ID --seconds 1.2 --json a.json"
    )
    slurm("sbatch", "--wait", "-c4", "--wrap", script)
    fixes = {
        f["code"]: f["fix"] for f in json.loads((user.folder / "a.json").read_text())["findings"]
    }
    assert fixes["affinity"] == "srun --cpus-per-task=4 COMMAND"


@by_thread
def test_submit_asks_for_cores_and_not_for_threads(user, slurm):
    matrix = user.matrix(
        devices={"device": "cpu", "cores": 2, "ranks_per_node": 2}, slurm={"exclusive": False}
    )
    user("submit", matrix, "--wait", "--out", "out")
    assert user.rows()[0]["device_count"] == "2"
    job = user.result(user.rows()[0])["runs"][0]["provenance"]["host"]["slurm_job_id"]
    assert "NumCPUs=4" in slurm("scontrol", "show", "job", job)


@by_thread
@pytest.mark.parametrize(
    ("options", "cores"), [(["-c2"], 1), (["-c4"], 2), (["-c2", "--threads-per-core=1"], 2)]
)
def test_a_run_under_salloc_gets_the_same_cores(user, slurm, options, cores):
    slurm("salloc", *options, user.program, "run", user.matrix(), "--out", "out")
    assert user.rows()[0]["device_count"] == str(cores)
