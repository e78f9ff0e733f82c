"""Under a real mpirun, --variable_update=horovod makes the processes one job."""

import pytest
from train_lines import ALONE, JOINED, assert_one_job

CPU = [*JOINED, "--device=cpu"]


@pytest.fixture
def mpirun(user, two_ranks):
    def run(*words, launcher=("-n", "2"), **options):
        allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        (user.folder / "tmp").mkdir(exist_ok=True)
        env = {**allowed, "TMPDIR": str(user.folder / "tmp")}
        done = user(*words, prefix=["mpirun", *launcher], env=env, **options)
        assert not list(user.folder.glob("tmp/*cnnbench*"))
        return done

    return run


@pytest.mark.parametrize("binding", ["core", "none"])
def test_two_processes_give_the_loss_of_one_on_the_joined_batch(user, mpirun, binding):
    done = mpirun(*CPU, "--xla", launcher=["-n", "2", "--bind-to", binding])
    assert_one_job(done.stdout, user(*ALONE).stdout)
    assert done.stderr.count("--xla has no effect") == 1
    assert ("has bound it" in done.stderr) == (binding == "core")
    user("import", user.write("joined.log", done.stdout), "--out", "out")
    (row,) = user.rows()
    assert (row["status"], row["batch_size"], row["global_batch_size"]) == ("ok", "4", "8")
    assert f"total images/sec: {float(row['images_per_second']):.2f}" in done.stdout


def test_without_horovod_each_trains_alone_and_says_so(mpirun):
    done = mpirun(*CPU, "--variable_update=replicated")
    assert done.stdout.count("total images/sec") == 2
    assert "Each of the 2 processes trains alone" in done.stderr


def test_processes_with_other_flags_are_refused(user, mpirun):
    second = [":", "-n", "1", user.program, *CPU, "--batch_size=6"]
    done = mpirun(*CPU, *second, launcher=["-n", "1"], status=2)
    assert "has --batch_size 6, and rank 0 has 4" in done.stderr
    assert done.stdout == ""


def test_a_failure_on_another_rank_is_told_once_and_gives_no_total(user, mpirun):
    user("dataset", "good", "--images=8", "--num_classes=4")
    (user.folder / "empty").mkdir()
    second = [":", "-n", "1", user.program, *CPU, "--data_dir=empty"]
    done = mpirun(*CPU, "--data_dir=good", *second, launcher=["-n", "1"], status=1)
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("cnnbench: ")]
    assert "rank 1 on " in line
    assert "empty" in line
    assert "total images/sec" not in done.stdout
    user.wait_until(lambda: not user.processes())
