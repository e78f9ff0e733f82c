"""What `status` shows of real jobs."""

import re

import pytest

ALARMING = re.compile("no results|not run|incomplete|lost|missing|fail|error|none started")
WAITS = "> started-$SLURMD_NODENAME; until [ -e go ]; do sleep 0.1; done; echo 5"
TOOLCHAINS = {"a": {"engine": "command", "command": f": {{seed}}; {WAITS}", "pattern": "^(5)$"}}


def jobs_in(shown):
    """The id, state and node of each job, by its name."""
    rows = [re.split(r"  +", line.strip()) for line in shown.split("\n\n")[0].splitlines()[1:]]
    return [(row[1], row[0], row[2], row[3]) for row in rows]


def calm(shown):
    assert not ALARMING.search(shown), shown
    assert max(map(len, shown.splitlines())) <= 100
    return shown


@pytest.fixture
def finish(user, slurm):
    def let_the_jobs_end():
        user.write("go", "")
        user.wait_until(lambda: not slurm("squeue", "-h"), seconds=300)

    yield let_the_jobs_end
    slurm("scancel", "--user=root")


def test_each_task_is_followed_from_the_queue_to_its_end(user, slurm, finish):
    only_left = {"nodelist": "left"}
    matrix = user.matrix(seed=list(range(9)), toolchains=TOOLCHAINS, slurm=only_left)
    done = user("submit", matrix, "--out", "out")
    job = re.search(r"as job (\d+)", done.stderr)[1]
    calm(done.stdout)
    user.wait_until((user.folder / "started-left").exists)
    shown = calm(user("status", "out", status=1).stdout)
    first, second, merge = jobs_in(shown)
    assert first == ("cpu1", f"{job}_1", "running", "left")
    assert second == ("cpu1", f"{job}_2", "pending", "-")
    assert merge[1] == slurm("squeue", "-h", "--name=cnnbench-merge", "-o", "%i")
    assert "Cells: 5 in progress" in shown
    finish()
    shown = calm(user("status", "out").stdout)
    assert [row[2:] for row in jobs_in(shown)[:2]] == [("completed", "left")] * 2
    assert (user.folder / f"out/logs/{job}_2.nodes").read_text() == "left\n"


def test_an_acceptance_test_in_progress_fails_no_node(user, slurm, finish):
    calm(user("submit", user.matrix(toolchains=TOOLCHAINS), "--each-node", "--out", "out").stdout)
    user.wait_until(lambda: len(list(user.folder.glob("started-*"))) == 2)
    shown = calm(user("status", "out", status=1).stdout)
    assert [row[2:] for row in jobs_in(shown)[:2]] == [("running", "left"), ("running", "right")]
    assert "Nodes: 2 in progress" in shown
    finish()
    assert "Nodes: 2 pass" in calm(user("status", "out").stdout)


def test_a_cancelled_job_does_read_as_a_failure(user, slurm, finish):
    user("submit", user.matrix(slurm={"begin": "now+1hour"}), "--out", "out")
    slurm("scancel", "--name=cnnbench-cpu1")
    shown = user("status", "out", status=1).stdout
    assert jobs_in(shown)[0][2] == "cancelled"
    assert "1 of 1 tasks have no results" in shown


def test_a_refused_matrix_can_be_corrected_and_given_the_same_folder(user, slurm):
    refused = user("submit", user.matrix(slurm={"partition": "tpyo"}), "--out", "out", status=1)
    assert "Nothing was submitted" in refused.stderr
    assert "invalid partition" in " ".join(user("status", "out", status=1).stdout.split())
    user("submit", user.matrix(slurm={"partition": "all"}), "--out", "out", "--wait")
    said = user("submit", user.matrix(seed=2), "--out", "out", status=2).stderr
    assert "was submitted with another matrix" in said
