import re

from made_up import cell, write_nights


def test_the_nightly_job_queues_the_next_night_with_the_same_options(user, slurm, jobs):
    slurm(jobs / "nightly.slurm", user.matrix(), "nights", "--json", "--", "--comment=a b")
    queue = ["squeue", "-h", "--name=cnnbench-nightly", "-t", "pending", "-o", "%i,%S,%k"]
    first, start, _ = slurm(*queue).split(",")
    assert start.endswith("T02:00:00")
    slurm("scontrol", "update", f"job={first}", "StartTime=now")
    log = user.folder / f"cnnbench-nightly-{first}.out"
    user.wait_until(lambda: log.exists() and '"series"' in log.read_text())
    second, *rest = slurm(*queue).split(",")
    slurm("scancel", second)
    assert (second != first, rest[0][-8:], rest[1]) == (True, "02:00:00", "a b")
    (table,) = user.folder.glob("nights/*/results.csv")
    assert [row["status"] for row in user.rows(table)] == ["ok"]


def test_the_nightly_job_fails_on_a_regression(user, slurm, jobs):
    write_nights(user.folder / "nights", [cell(rate) for rate in [100] * 5 + [50] * 5])
    job = ["sbatch", "--wait", jobs / "nightly.slurm", user.matrix(), "nights"]
    slurm(*job, "--since", "2026-01-01", status=1)
    (log,) = user.folder.glob("*.out")
    assert re.search(r"1 of 1 cells are ok.*Regression on 2026-01-06", log.read_text(), re.DOTALL)
