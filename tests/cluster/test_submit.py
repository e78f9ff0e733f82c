"""`submit` at a site with reservations, several partitions and a busy controller."""

import json
import shutil
import time

import pytest

pytestmark = pytest.mark.site(default_nodes="left", more="PartitionName=new Nodes=right Hidden=YES")


@pytest.fixture
def wrap(user, slurm, monkeypatch):
    """Puts some lines of bash in place of a command of Slurm's, which they can call as $real."""
    monkeypatch.setenv("PATH", str(user.folder / "wrapped"), prepend=":")
    return lambda tool, lines: user.write(
        f"wrapped/{tool}", f"#!/bin/bash\nreal={shutil.which(tool)}\n{lines}\n"
    )


@pytest.fixture
def held(user, slurm):
    """A matrix whose job stays in the queue."""
    yield user.matrix(slurm={"partition": "new", "begin": "now+1hour"})
    slurm("scancel", "--user=root")


def queued(slurm):
    return sorted(slurm("squeue", "--all", "-ho", "%j").split())


def test_each_node_is_reached_in_its_own_partition_and_under_maintenance(user, slurm):
    reservation = ["reservationname=repairs", "starttime=now", "duration=60", "users=root"]
    slurm("scontrol", "create", *reservation, "flags=maint,ignore_jobs", "nodes=right")
    try:
        user.wait_until(lambda: slurm("sinfo", "-ahn", "right", "-o", "%T") == "maint")
        words = ["--each-node", "--wait", "--deadline=now+1hour"]
        user(
            "submit",
            user.matrix(slurm={"time": 5}),
            *words,
            "--nodelist=left,right",
            "--out",
            "out",
        )
        named = user.matrix(slurm={"time": 5, "reservation": "repairs", "partition": "new"})
        user("submit", named, *words, "--out", "named")
    finally:
        slurm("scontrol", "delete", "reservationname=repairs")
    verdicts = [(row["node"], row["verdict"]) for row in user.rows("out/nodes.csv")]
    assert verdicts == [("left", "pass"), ("right", "pass")]
    assert [row["node"] for row in user.rows("named/nodes.csv")] == ["right"]


def test_a_job_in_a_hidden_partition_is_not_submitted_twice(user, slurm, held, wrap):
    # Root sees a hidden partition in any case, so this hides it as Slurm does from users.
    wrap("squeue", '[[ " $* " == *" --all "* ]] || set -- --partition=all "$@"; exec $real "$@"')
    for _ in range(2):
        user("submit", held, "--out", "out", env={"SQUEUE_STATES": "running"})
    assert queued(slurm).count("cnnbench-cpu1") == 1


def test_a_job_whose_sbatch_timed_out_is_not_submitted_twice(user, slurm, held, wrap):
    wrap("sbatch", '$real "$@" > /dev/null; echo "sbatch: error: Socket timed out"; exit 1')
    for _ in range(2):
        user("submit", held, "--out", "out")
    assert queued(slurm).count("cnnbench-cpu1") == 1


def test_waiting_outlasts_a_controller_that_does_not_answer(user, slurm, wrap):
    fails = """touch calls
[[ $(< calls) == xxx ]] && error='Socket timed out on send/recv operation'
[[ $(< calls) == xxxx ]] && error='Unable to contact slurm controller'
printf x >> calls; [[ $error ]] && echo "slurm_load_jobs error: $error" && exit 1"""
    wrap("squeue", fails + '\nexec $real "$@"')
    done = user(
        "submit", user.matrix(toolchains={"a": {"setup": "sleep 1"}}), "--wait", "--out", "out"
    )
    assert "Still waiting" in done.stderr
    assert user.rows()[0]["status"] == "ok"


def test_a_job_on_another_cluster_is_looked_for_there(user, slurm, held, wrap):
    # Several clusters need a database, so these make the one cluster pass for a far one.
    wrap(
        "sbatch",
        'for word; do [[ $word == --clusters=* ]] || words+=("$word"); done\n'
        'sed -i /--clusters/d "${words[-1]}"; echo "$($real "${words[@]}");far"',
    )
    wrap("squeue", '[[ $1 != --clusters=far ]] || { echo "CLUSTER: far"; exec $real "${@:2}"; }')
    keys = json.loads(held.read_text())
    held.write_text(json.dumps({**keys, "slurm": {**keys["slurm"], "clusters": "far"}}))
    for _ in range(2):
        assert "queued or running: 1" in user("submit", held, "--out", "out").stdout
    (user.folder / "wrapped/squeue").unlink()
    assert queued(slurm).count("cnnbench-cpu1") == 1


def test_a_job_submitted_under_salloc_has_its_own_memory(user, slurm):
    line = "echo ${SLURM_MEM_PER_CPU-none} > seen; echo 5"
    toolchains = {"a": {"engine": "command", "command": line, "pattern": "^(5)$"}}
    matrix = user.matrix(toolchains=toolchains, slurm={"partition": "new"})
    slurm("salloc", "--mem-per-cpu=10", user.program, "submit", matrix, "--wait", "--out", "out")
    assert (user.folder / "seen").read_text() == "none\n"


def test_a_task_that_runs_out_of_time_requeues_only_itself(user, slurm, jobs):
    line = "> started-$SLURM_ARRAY_TASK_ID; sleep 999"
    matrix = user.matrix(toolchains={"a": {"engine": "command", "command": line}})
    options = ["--parsable", "--array=1-2", "--partition=all,new"]
    job = slurm("sbatch", *options, jobs / "cpu.slurm", matrix)
    try:
        user.wait_until(lambda: len(list(user.folder.glob("started-*"))) == 2)
        # The last task has the id of the whole array.
        slurm("scancel", "--batch", "--signal=USR1", f"{job}_2")
        user.wait_until(lambda: slurm("squeue", "-ahj", f"{job}_2", "-o", "%t") == "PD")
        time.sleep(1)
        assert slurm("squeue", "-ahj", f"{job}_1", "-o", "%t") == "R"
    finally:
        slurm("scancel", job)
