"""`audit --job` and `audit --all` from a login node."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

# Nothing is bound, so that both nodes' jobs share the real cores evenly. Only the backfill
# scheduler starts heterogeneous jobs.
SCHEDULER = "SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1"
pytestmark = pytest.mark.site(binds=False, cores=2, more=SCHEDULER)
SPIN = "sh -c 'while :; do :; done'"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.fixture
def start(user, slurm):
    """Starts a job, and waits until its script has run $READY so many times."""
    if user.json("node")["usable_cores"] < 2:
        pytest.skip("needs two cores")
    with tempfile.NamedTemporaryFile() as marks:
        os.chmod(marks.name, 0o622)

        def start_job(script, *options, ready=1, prefix=()):
            before = os.path.getsize(marks.name)
            script = script.replace("$READY", f"echo | tee -a {marks.name}")
            words = ["sbatch", "--parsable", "-D/", "-o/dev/null", *options, "--wrap", script]
            job = slurm(*prefix, *words)
            user.wait_until(lambda: os.path.getsize(marks.name) >= before + ready)
            return job

        yield start_job
    slurm("scancel", "--partition=all")
    user.wait_until(lambda: not slurm("squeue", "-h"))


def audit(user, *words, **options):
    done = user("audit", "--seconds=1.2", "--json=audit.json", *words, **options)
    return json.loads((user.folder / "audit.json").read_text()), done.stdout


def has_audit_step(slurm):
    return "cnnbench-audit" in slurm("squeue", "--steps", "-ho%j")


def codes(report):
    return [f["code"] for f in report["findings"] if f["code"] != "contention"]


def test_all_ranks_a_job_on_half_its_cores_above_a_healthy_one(user, slurm, start):
    healthy = start(f"{SPIN} & {SPIN} & $READY; wait", "-c2", "-wleft")
    half = start(f"{SPIN} & $READY; wait", "-c2", "-wright", "-J", "half\x1b[2J\n|$(id)")
    pending = start("true", "--hold", ready=0)
    (first, second), text = audit(user, "--all", "--seconds=3")
    assert [(job["job"], job["user"], job["hosts"]) for job in (first, second)] == [
        (half, "root", ["right"]),
        (healthy, "root", ["left"]),
    ]
    assert (codes(first), codes(second)) == (["serial"], [])
    assert first["cores_wasted"] == pytest.approx(1, abs=0.3)
    assert first["estimated_wasted_core_hours"] > second["estimated_wasted_core_hours"] == 0
    assert re.findall(r"^(\d+) +root", text, re.MULTILINE) == [half, healthy]
    assert first["name"] == "half\x1b[2J\n|$(id)"
    assert "\x1b" not in text
    (ticket,) = [f["ticket"] for f in first["findings"] if f["code"] == "serial"]
    assert re.match(rf"Job {half} .* of root was watched on right for \ds at 20\d\d-", ticket)
    assert "cnnbench" not in [thread["name"] for thread in first["threads"]]
    assert slurm("squeue", "-ho%T", f"-j{healthy},{half}").split() == ["RUNNING"] * 2
    assert "is PENDING (JobHeld" in user("audit", "--job", pending, status=2).stderr


def test_a_job_is_watched_on_each_node_and_its_new_steps_count(user, slurm, start):
    step = f"srun -N1 -n2 -wright timeout 20 {SPIN}"
    go = user.folder / "go"
    job = start(f"$READY; until [ -e {go} ]; do sleep 0.1; done; {step}", "-N2", "-n4")
    report, text = audit(user, "--job", job)
    assert (report["hosts"], report["cores_granted"]) == (["left", "right"], 4)
    assert [codes(node) for node in report["nodes"]] == [["waiting"], ["node_unused"]]
    assert "on right" in text

    with user.start("audit", "--job", job, "--seconds=4", "--json=-") as watch:
        user.wait_until(lambda: has_audit_step(slurm))
        subprocess.run(["sleep", "0.5"], check=True)
        go.touch()
        left, right = json.loads(watch.communicate()[0])["nodes"]
    assert "node_unused" not in codes(right)
    assert right["cores_busy"] > 0.2 > left["cores_busy"]


def test_only_the_jobs_own_gpus_count(user, start):
    states = user.write("nvml", "0 busy 97\n1 busy 0\n1 processes 0\n")
    nvml = {"LD_LIBRARY_PATH": str(user.build / "stand-in"), "STAND_IN_NVML": str(states)}
    busy, unused = [start("$READY; sleep 99", "-wleft", "--gres=gpu:1") for _ in range(2)]
    both = start("$READY; sleep 99", "-wright", "--gpus-per-task=1", "-n2")
    reports = {job["job"]: job for job in audit(user, "--all", env=nvml)[0]}
    seen = {job: [gpu["state"] for gpu in r["nodes"][0]["gpus"]] for job, r in reports.items()}
    assert seen == {busy: ["busy"], unused: ["unused"], both: ["busy", "unused"]}
    assert list(reports)[-1] == busy
    assert (codes(reports[busy]), reports[busy]["gpus_wasted"]) == ([], 0)
    assert "gpu_unused" in codes(reports[unused])
    assert reports[unused]["estimated_wasted_gpu_hours"] > 0


def test_arrays_and_heterogeneous_jobs_go_by_their_ids(user, slurm, start):
    array = start("$READY; sleep 99", "--array=0-2%2", "-wleft", ready=2)
    report, _ = audit(user, "--job", array)
    assert sorted(node["job"] for node in report["nodes"]) == [f"{array}_0", f"{array}_1"]
    assert "left out as PENDING" in report["notes"][0]
    assert audit(user, "--job", f"{array}_1")[0]["cores_granted"] == 1
    slurm("scancel", array)

    task = "$READY; [ $SLURM_PROCID = 0 ] && sleep 99; while :; do :; done"
    script = f"srun --het-group=0,1 sh -c '{task}'"
    het = start(script, "-wleft", ":", "-wright", ready=2)
    nodes = {node["job"]: node for node in audit(user, "--job", het)[0]["nodes"]}
    assert [codes(nodes[f"{het}+{part}"]) for part in (0, 1)] == [["waiting"], []]
    assert audit(user, "--job", f"{het}+1")[0]["hosts"] == ["right"]


def test_root_inspects_every_job_and_a_user_only_their_own(user, start):
    inside = ["nsenter", f"--net={os.environ['CLUSTER_NETWORK']}"]
    theirs = start("$READY; sleep 99", prefix=inside + NOBODY)
    roots = start("$READY; sleep 99")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        user.program = shutil.copy(user.program, folder)
        reports, _ = audit(user, "--all", prefix=inside)
        assert {(job["job"], job["user"], *codes(job)) for job in reports} == {
            (theirs, "nobody", "waiting"),
            (roots, "root", "waiting"),
        }
        options = {"prefix": inside + NOBODY, "env": {"TMPDIR": "/tmp"}}
        user.folder = Path("/tmp")
        own = user("audit", "--all", "--seconds=1", "--json=-", **options)
        assert [job["job"] for job in json.loads(own.stdout)] == [theirs]
        assert "other users that are left out: 1" in own.stderr
        assert "belongs to root" in user("audit", "--job", roots, status=2, **options).stderr

        # An operator, whose ssh here stays on this machine, cannot read the job's variables.
        Path(folder, "ssh").write_text('#!/bin/bash\nexec sh -c "${@: -1}"\n')
        Path(folder, "ssh").chmod(0o755)
        options["env"]["PATH"] = f"{folder}:{os.environ['PATH']}"
        seen = user("audit", "--job", roots, "--ssh", "--seconds=1", "--json=-", **options).stdout
        assert {t["name"] for t in json.loads(seen)["threads"]} == {"slurm_script", "sleep"}


def test_a_job_that_ends_meanwhile_is_named_and_not_judged(user, slurm, start):
    go = user.folder / "go"
    job = start(f"$READY; until [ -e {go} ]; do sleep 0.1; done", "-N2")
    with user.start("audit", "--all", "--seconds=30", "--json=-") as watch:
        user.wait_until(lambda: has_audit_step(slurm))
        go.touch()
        (report,) = json.loads(watch.communicate()[0])
    assert (report["job"], report["status"], report["findings"]) == (job, "ended", [])
    assert report["cores_busy"] is report["estimated_wasted_core_hours"] is None
    assert "JobState=COMPLET" in slurm("scontrol", "show", "job", job)


def test_stopping_the_audit_leaves_the_job_running(user, slurm, start):
    job = start("$READY; sleep 99")
    with user.start("audit", "--job", job, "--seconds=30") as watch:
        user.wait_until(lambda: has_audit_step(slurm))
        watch.terminate()
        assert "the audit was stopped" in watch.communicate()[0]
    assert watch.returncode == 1
    user.wait_until(lambda: not has_audit_step(slurm))
    assert slurm("squeue", "-ho%T", f"-j{job}") == "RUNNING"
