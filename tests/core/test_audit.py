import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("two_cores")
SPIN = "timeout 2 sh -c 'while :; do :; done'"


def spinners(count):
    return f"for i in $(seq {count}); do {SPIN} & done; wait"


def audit(user, script, *flags, **options):
    user("audit", "--json", "audit.json", *flags, "--", "bash", "-c", script, **options)
    return json.loads((user.folder / "audit.json").read_text())


def codes(report):
    """Without contention, which a shared machine may add to any run."""
    return [f["code"] for f in report["findings"] if f["code"] != "contention"]


@pytest.mark.parametrize(
    ("code", "script", "fix"),
    [
        ("serial", spinners(1), "num_workers"),
        ("thread_limit", "export OMP_NUM_THREADS=1; " + spinners(1), "export OMP_NUM_THREADS="),
        ("affinity", "taskset -pc FIRST $$; " + spinners(2), "taskset -c"),
        ("oversubscribed", spinners("$((3 * $(nproc)))"), "export OMP_NUM_THREADS=1"),
        ("waiting", "sleep 2", "strace"),
    ],
)
def test_real_processes_provoke_each_finding(user, code, script, fix):
    report = audit(user, script.replace("FIRST", str(min(os.sched_getaffinity(0)))))
    assert codes(report) == [code]
    assert any(fix in finding["fix"] for finding in report["findings"])


def test_other_processes_are_contention(user):
    with subprocess.Popen(["bash", "-c", spinners(user.cores)]):
        report = audit(user, spinners(user.cores))
    assert report["findings"][0]["code"] == "contention"


def test_a_quota_is_found_while_nproc_looks_fine(user):
    for parent, name in (("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"), ("/sys/fs/cgroup", "cpu.max")):
        if Path(parent, "cpu.stat").exists() and os.access(parent, os.W_OK):
            group = Path(parent, f"cnnbench-test-{os.getpid()}")
            group.mkdir()
            try:
                if not (group / name).exists():
                    continue
                (group / name).write_text("50000")
                report = audit(user, f"echo $$ > {group}/cgroup.procs; " + spinners(2))
                assert report["findings"][0]["code"] == "cgroup_quota"
                return
            finally:
                group.rmdir()
    pytest.skip("cannot make a cgroup")


def test_a_healthy_job_has_no_finding(user):
    assert codes(audit(user, spinners(user.cores))) == []


def test_short_lived_children_count(user):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = audit(
        user, "for i in $(seq 100); do timeout 0.03 sh -c 'while :; do :; done'; done; true"
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    assert report["cores_busy"] * report["seconds"] == pytest.approx(used, rel=0.05)


def test_the_commands_status_and_output_pass_through(user):
    assert user("audit", "--", "sh", "-c", "echo --hi; exit 7", status=7).stdout.startswith(
        "--hi\n"
    )
    user("audit", "--", "/nowhere", status=127)
    user("audit", status=2)
    user("audit", "--pid", 2**22 + 1, status=2)


def test_a_running_process_with_an_odd_name_and_passing_threads(user):
    script = """
import threading, time
open('/proc/self/comm', 'wb').write(b') R (\\n\\xff"')
while True:
    threading.Thread(target=time.sleep, args=(0.1,)).start()
    sum(range(100000))
"""
    with subprocess.Popen([sys.executable, "-c", script]) as target:
        try:
            out = user("audit", "--pid", target.pid, "--seconds", 1.5, "--json", "-").stdout
        finally:
            target.kill()
    assert json.loads(out)["threads"][0]["name"].startswith(") R (\n")
    assert codes(json.loads(out)) == ["serial"]


def test_a_target_that_may_not_be_read_gets_a_note(user):
    if os.geteuid() != 0:
        pytest.skip("needs a second user")
    with open(user.program, "rb") as program, subprocess.Popen(["sleep", "2"]) as target:
        command = [
            f"/proc/self/fd/{program.fileno()}",
            "audit",
            "--pid",
            str(target.pid),
            "--seconds=1",
        ]
        as_nobody = [shutil.which("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"]
        out = subprocess.check_output(as_nobody + command, pass_fds=[program.fileno()], text=True)
    assert "cannot be read" in out


def test_a_matrix_tells_the_build_from_the_script(user):
    matrix = user.matrix(toolchains={"free": {}, "held": {"env": {"OMP_NUM_THREADS": "1"}}})
    assert (
        "the build is at fault: held"
        in audit(user, spinners("$(nproc)"), "--matrix", matrix)["verdict"]
    )
    assert "the script is at fault" in audit(user, "sleep 1.5", "--matrix", matrix)["verdict"]


def test_a_cell_on_a_misconfigured_toolchain_never_looks_clean(user):
    held = {"threads": "inherit", "env": {"OMP_NUM_THREADS": "1"}}
    (row,) = user.run(toolchains={"held": held}, models="alexnet", batch_size=8, num_batches=25)
    assert "thread_limit" in row["warnings"]
    assert float(row["cores_busy"]) < 1.1


def test_tune_prints_a_curve_and_settings_that_a_matrix_takes(user):
    out = user("tune", "lenet", "--batch_size=8", "--num_batches=2").stdout
    assert "speed-up" in out
    assert "export OMP_NUM_THREADS=" in out
    lines = out[out.index("# In a matrix") : out.index("# In a shell")]
    user("run", user.write("tuned.yaml", "models: lenet\n" + lines), "--dry-run")
