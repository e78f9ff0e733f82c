import shutil
from pathlib import Path

import pytest

LOG = """#!/bin/bash
printf 'Model:       %s\\nMode: training\\nBatch size: %s global\\n %s per device\\n' $1 $2 $2
printf "Devices:     ['/%s:0']\\n1\\timages/sec: 9.0 +/- 0.0 (jitter = 0.0)\\t%s\\n" $3 ${4:-7.1}
echo 'total images/sec: 12.50'
"""


def command(line, **keys):
    return {"mine": {"engine": "command", "command": line, **keys}}


def engine_of(user, row):
    return user.result(row)["runs"][0]["provenance"]["engine"]


def test_a_command_gives_its_rate_and_says_what_is_unverified(user):
    user.write("train.sh", LOG)
    (row,) = user.run(toolchains=command("./train.sh {model} {batch_size} {device}"))
    assert (row["images_per_second"], row["engine"], row["ci_low"]) == ("12.50", "command", "")
    assert "unverified: precision" in row["warnings"]


@pytest.mark.parametrize(
    ("line", "status", "reason"),
    [
        ("./train.sh lenet 64 cpu", "failed", "batch size 64, not 4"),
        ("./train.sh lenet 4 gpu", "failed", "device gpu, not cpu"),
        ("./train.sh lenet 4 cpu nan", "diverged", "nan"),
        ("./train.sh lenet 4 cpu; exit 3", "failed", "status 3"),
        ("echo hello", "failed", "pattern"),
    ],
)
def test_a_commands_output_is_held_against_the_cell(user, line, status, reason):
    user.write("train.sh", LOG)
    (row,) = user.run(status=1, toolchains=command(line))
    assert (row["status"], row["images_per_second"]) == (status, "")
    assert reason in row["reason"]


def test_a_pattern_takes_its_last_match(user):
    toolchains = command("echo 3 img/s; echo {batch_size}.5 img/s", pattern=r"([\d.]+) img/s")
    assert user.run(toolchains=toolchains)[0]["images_per_second"] == "4.500"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"toolchains": command("true {model}"), "batch_size": [4, 8]}, "put {batch_size} in it"),
        ({"toolchains": command("true {batchsize}")}, 'did you mean "batch_size"'),
        ({"toolchains": command("true", pattern="a(")}, "not a regular expression"),
        ({"toolchains": {"a": {"engine": "jax", "compile": True}}}, "does not apply"),
        ({"toolchains": {"a": {"modules": "x; rm y"}}}, "not the name of one module"),
        ({"toolchains": {"a": {"mpi": "pmix; x"}}}, "srun --mpi=list"),
        ({"variable_update": "independent"}, "use replicated"),
    ],
)
def test_a_toolchain_that_cannot_mean_what_it_says_is_refused(user, keys, words):
    err = user("run", user.matrix(**keys), status=2).stderr
    assert "matrix.yaml:1:" in err
    assert words in err


def test_preflight_names_each_fault_before_any_cell_runs(user):
    toolchains = {
        "good": {},
        "venv": {"venv": "/nowhere"},
        "unset": {"venv": "$NOT_SET_ANYWHERE/env"},
        "setup": {"setup": ["echo libcudart.so is missing; false"]},
        "import": {"engine": "jax", "env": {"PYTHONPATH": str(user.folder)}},
    }
    user.write("jax.py", "raise ImportError('libfoo.so: cannot open')")
    good, *bad = user.run(status=1, toolchains=toolchains)
    assert good["status"] == "ok"
    for row, words in zip(bad, ["/nowhere", "NOT_SET_ANYWHERE", "libcudart", "libfoo"]):
        assert row["status"] == "unavailable"
        assert words in row["reason"]
    assert user.last.stderr.index("libfoo") < user.last.stderr.index("[1/5]")


def test_a_set_up_provides_its_worker_and_leaks_nothing(user):
    (user.folder / "bin").mkdir()
    shutil.copy(user.worker, user.folder / "bin")
    own = {"env": {"PATH": f"{user.folder}/bin:$PATH", "MKL_MARK": "1", "OMP_NUM_THREADS": "77"}}
    first, second = user.run(toolchains={"own": own, "plain": {}}, env={"SECRET_TOKEN": "hunter2"})
    assert engine_of(user, first)["program"] == str(user.folder / "bin/cnnbench-worker")
    assert "overrides the toolchain's OMP_NUM_THREADS=77" in first["warnings"]
    assert Path(engine_of(user, second)["program"]).samefile(user.worker)
    assert "MKL_MARK" not in engine_of(user, second)["variables"]
    assert "hunter2" not in str(user.result(first))


def test_inherited_threads_stay_as_the_toolchain_set_them(user):
    (row,) = user.run(toolchains={"a": {"threads": "inherit", "env": {"OMP_NUM_THREADS": "1"}}})
    assert engine_of(user, row)["variables"] == {
        **engine_of(user, row)["variables"],
        "OMP_NUM_THREADS": "1",
    }
    assert "OMP_PLACES" not in engine_of(user, row)["variables"]


def test_automatic_steps_end_at_their_limit(user):
    (row,) = user.run(num_batches="auto", auto_limit="2s", batch_size=32)
    assert int(row["num_batches"]) == len(user.result(row)["runs"][0]["step_seconds"]) >= 3


def test_the_largest_batch_fills_the_jobs_memory(user):
    (row,) = user.run(batch_size="max", num_batches=1, env={"SLURM_MEM_PER_NODE": "250"})
    assert int(row["batch_size"]) > 64
    assert 100 < float(row["peak_memory_mb"]) < 250
