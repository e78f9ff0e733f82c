"""`audit --job` and `audit --all` on a mock of Slurm. The cluster suite has them on a real one."""

import collections
import itertools
import json
import os
import subprocess
import sys

import pytest

FIRST = 10**8 + 500 * os.getpid()  # of no real job, nor of another run of these tests


@pytest.fixture
def cluster(user, monkeypatch):
    """Describes the cluster; see mock_slurm.py. Unless a test starts some, jobs have no process."""
    mock = user.root / "tests/system/mock_slurm.py"
    for tool in ("squeue", "scontrol", "sinfo", "srun", "sacct", "ssh"):
        user.write(f"bin/{tool}", f'#!/bin/sh\nexec {sys.executable} -SB {mock} {tool} "$@"\n')
    monkeypatch.setenv("PATH", f"{user.folder}/bin:{os.environ['PATH']}")

    def describe(*jobs, nodes=None, **more):
        jobs = [{"id": FIRST + number, **job} for number, job in enumerate(jobs)]
        nodes = {f"n{number}": {} for number in range(20)} | (nodes or {})
        user.write("cluster.json", json.dumps({"jobs": jobs, "nodes": nodes, **more}))

    return describe


def audit(user, *words, **options):
    done = user("audit", "--seconds=1", "--json=audit.json", *words, **options)
    return json.loads((user.folder / "audit.json").read_text()), done.stdout


def calls(user):
    """How often each command was called, and the most that ran at once."""
    events = [line.split() for line in (user.folder / "calls.log").read_text().splitlines()]
    running = itertools.accumulate(1 if event == "begins" else -1 for _, event in events)
    return collections.Counter(tool for tool, event in events if event == "begins"), max(running)


def nvml(user, states):
    return {
        "LD_LIBRARY_PATH": str(user.build / "stand-in"),
        "STAND_IN_NVML": str(user.write("nvml", states)),
    }


def test_each_job_costs_one_step_and_only_a_few_run_at_once(user, cluster):
    cluster(*[{"nodes": f"n{number}", "elapsed": f"{number}:00:00"} for number in range(12)])
    reports, text = audit(user, "--all", "--parallel=4")
    counts, at_once = calls(user)
    assert counts == {"squeue": 2, "scontrol": 1, "sinfo": 1, "srun": 12}
    assert 1 < at_once <= 4
    hours = [round(job["estimated_wasted_core_hours"]) for job in reports]
    assert hours == list(reversed(range(12)))  # two threads are one core
    assert "This is an estimate" in text
    assert "2 more jobs have findings" in text


def test_by_ssh_the_controller_is_asked_four_times_for_any_number_of_jobs(user, cluster):
    cluster(*[{"nodes": f"n{number % 10}", "uid": 4711} for number in range(500)])
    reports, _ = audit(user, "--all", "--ssh")
    assert calls(user)[0] == {"squeue": 2, "scontrol": 1, "sinfo": 1, "ssh": 10}
    assert [job["status"] for job in reports] == ["complete"] * 500


def test_a_thousand_nodes_take_four_steps_and_a_dead_one_is_named(user, cluster):
    names = [f"r{rack}-n{node:03}" for rack in (1, 2) for node in range(1, 501)]
    nodes = {name: {} for name in names} | {"r1-n007": {"T": "allocated*"}}
    cluster({"nodes": "r[1-2]-n[001-099,100-500]"}, nodes=nodes, dead=["r2-n042"])
    report, text = audit(user, "--job", FIRST, status=1)
    assert calls(user)[0]["srun"] == 4 + 1  # the dead node's neighbours are asked again
    assert (report["hosts"], report["status"], report["cores_granted"]) == (names, "partial", 998)
    assert [node["host"] for node in report["nodes"] if node["problem"]] == ["r1-n007", "r2-n042"]
    assert "not measured on r1-n007: Slurm says that the node is not responding" in text
    assert "not counting 2 nodes that gave no answer" in report["verdict"]
    assert len(text.splitlines()) < 40


def test_jobs_that_were_not_measured_come_last_and_have_no_figures(user, cluster):
    forged = f"x\nJobId={FIRST + 3} JobName=y"
    cluster(
        {"nodes": "n0"},
        {"nodes": "n1", "later": "COMPLETED"},
        {"nodes": "n2", "later": "SUSPENDED"},
        {"nodes": "n3"},
        {"nodes": "n4"},
        {"nodes": "n5", "name": forged},
        hung=["n0"],
    )
    reports, text = audit(user, "--all", "--timeout=5", status=1)
    assert [(int(job["job"]) - FIRST, job["status"]) for job in reports] == [
        (4, "complete"),
        (0, "no_answer"),
        (1, "ended"),
        (2, "ended"),
        (3, "no_answer"),
        (5, "no_answer"),
    ]
    for job in reports[1:]:
        assert job["cores_busy"] is job["estimated_wasted_core_hours"] is None
        assert f"Job {job['job']} was not measured on {job['hosts'][0]}" in text
    assert "no answer within 6s" in text
    assert user.processes() == []


def test_gpus_are_unused_idle_starved_or_busy_and_outweigh_cores(user, cluster):
    states = "0 busy 0\n0 processes 0\n1 busy 0\n2 busy 30\n3 busy 95\n"
    cluster(
        {"nodes": "n0", "cpus": "0-15"},
        {"nodes": "n1", "gres": "gpu:a100:2(IDX:0,2),gpu:v100:1(IDX:1),shard:1(IDX:3)"},
    )
    grant = {"SLURM_JOB_CPUS_PER_NODE": "2", "SLURMD_NODENAME": "n1"}
    job = subprocess.Popen(["sleep", "99"], env={"SLURM_JOB_ID": str(FIRST + 1), **grant})
    try:
        (first, second), _ = audit(user, "--all", "--ssh", env=nvml(user, states))
    finally:
        job.kill()
        job.wait()
    assert [gpu["state"] for gpu in first["nodes"][0]["gpus"]] == ["unused", "idle", "starved"]
    assert {"gpu_unused", "gpu_idle", "gpu_starved"} < {f["code"] for f in first["findings"]}
    assert first["estimated_wasted_gpu_hours"] == pytest.approx(2.7 * 24, rel=0.01)
    assert first["estimated_wasted_core_hours"] < second["estimated_wasted_core_hours"]
    assert calls(user)[0]["scontrol"] == 1  # and none from the node


def test_gpus_that_cannot_be_told_from_a_neighbours_are_unknown(user, cluster):
    # Only four of the eight can be seen, as from within another job's cgroup.
    cluster({"nodes": "n0", "gres": "gpu:1(IDX:0)"}, nodes={"n0": {"G": "gpu:a:4,gpu:b:4(S:1)"}})
    report, _ = audit(user, "--job", FIRST, "--ssh", env=nvml(user, "all busy 0\n"))
    assert [gpu["state"] for gpu in report["nodes"][0]["gpus"]] == ["unknown"]
    assert report["estimated_wasted_gpu_hours"] is None


def test_a_step_that_is_refused_the_gpus_is_tried_without_them(user, cluster):
    cluster({"nodes": "n0", "gres": "gpu:a:1(IDX:0),gpu:b:1(IDX:2)"}, refuses_gpus=True)
    report, _ = audit(user, "--job", FIRST, env=nvml(user, "all busy 0\n2 processes 0\n"))
    assert [gpu["state"] for gpu in report["nodes"][0]["gpus"]] == ["idle", "unused"]
    assert calls(user)[0]["srun"] == 3


def test_on_its_node_a_job_needs_no_step_nor_even_slurm(user, cluster):
    plain = json.loads(user("audit", "--json=-", "--", "true").stdout)
    job = subprocess.Popen(["sleep", "99"], env={"SLURM_JOB_ID": str(FIRST)})
    try:
        cluster({"nodes": os.uname().nodename, "name": "a\x1b[2J\x9b"})
        listed, text = audit(user, "--job", FIRST)
        user.write("bin/squeue", "#!/bin/sh\necho Unable to contact slurm controller; exit 1\n")
        alone, _ = audit(user, "--job", FIRST)
    finally:
        job.kill()
        job.wait()
    assert "srun" not in calls(user)[0]
    assert r'("a\x1b[2J\x9b")' in text
    for report in (listed, alone):
        assert set(plain) < set(report)
        assert [thread["pid"] for thread in report["threads"]] == [job.pid]
    assert "only this node" in alone["notes"][0]
    assert alone["estimated_wasted_core_hours"] is None


ENDED = {
    "JobID": "7",
    "User": "alice",
    "State": "CANCELLED by 0",
    "Start": "2025-01-01T00:00:00",
    "End": "2025-01-01T10:00:00",
    "ElapsedRaw": "36000",
    "AllocCPUS": "12",
    "TotalCPU": "1-06:00:00",
    "AllocTRES": "billing=12,cpu=12,gres/gpu:a100=2,gres/gpu=2,mem=8G,node=2",
    "NodeList": "n[1-2]",
    "JobName": "a|b\n",
}


def test_a_finished_job_gets_what_sacct_knows(user, cluster):
    usage = "cpu=1-06:00:00,energy=0,gres/gpumem=36266M,gres/gpuutil=100,mem=628748K"
    cluster(accounting=[ENDED, {**ENDED, "JobID": "7.0", "User": "", "TRESUsageInTot": usage}])
    report, text = audit(user, "--job", 7)
    assert [report[key] for key in ("user", "hosts", "status")] == [
        "alice",
        ["n1", "n2"],
        "finished",
    ]
    figures = ("cpu_hours_used", "cpu_hours_allocated", "gpu_hours_allocated", "peak_gpu_percent")
    assert [report["accounting"][key] for key in figures] == [30, 120, 20, 100]
    assert report["cores_busy"] is None
    assert "(25%)" in text
    assert "processes that were killed" in report["accounting"]["ticket"]


def test_an_array_is_summed_and_time_that_was_not_recorded_is_not_idle(user, cluster):
    tasks = [{**ENDED, "JobID": "7_1"}, {**ENDED, "JobID": "7_2", "TotalCPU": "30:00.500"}]
    cluster(accounting=tasks)
    assert audit(user, "--job", 7)[0]["accounting"]["cpu_hours_used"] == pytest.approx(
        30.5, abs=0.01
    )
    cluster(accounting=[{**ENDED, "TotalCPU": "00:00:00"}])
    assert "did not record how many it used" in audit(user, "--job", 7)[0]["verdict"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--job", "7"], "sacct cannot tell: Slurm accounting storage is disabled"),
        (["--job", "7,8; ls"], 'not "7,8; ls"'),
        (["--all", "--job", "7"], "needs one of"),
        (["--all", "--parallel=0"], "--parallel"),
        (["--all", "--seconds=0.5"], "0.5"),
        (["--ssh", "--", "true"], "--ssh needs --job or --all"),
        (["--shares=[1]"], 'cannot be "[1]"'),
    ],
)
def test_bad_input_is_named(user, cluster, words, message):
    cluster()
    assert message in user("audit", *words, status=2).stderr
