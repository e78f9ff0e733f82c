import json
import signal
import subprocess

import pytest


def test_tables_have_the_reports_shape(user):
    rows = user.run(
        models=["trivial", "lenet"],
        devices=[{"device": "cpu", "cores": 1}],
        toolchains={"local": {}, '=odd, "name"': {"kernels": "library"}},
    )
    assert [row["status"] for row in rows] == ["ok"] * 4
    table = user.rows("out/table.csv")
    assert list(table[0]) == [
        "model",
        "CPUx1 images/second local",
        'CPUx1 images/second =odd, "name"',
        "CPUx1 time (seconds) local",
        'CPUx1 time (seconds) =odd, "name"',
    ]
    assert [row["model"] for row in table] == ["trivial", "lenet"]
    assert table[1]["CPUx1 images/second local"] == rows[2]["images_per_second"]
    assert rows[1]["toolchain"].startswith("'=")
    assert [row["kernels"] for row in rows[:2]] == ["tuned", "library"]


def test_the_rate_comes_from_the_timed_steps_alone(user):
    (row,) = user.run(num_batches=6, num_warmup_batches=2)
    (run,) = user.result(row)["runs"]
    assert len(run["step_seconds"]) == 6
    rate = float(row["images_per_second"])
    assert rate == pytest.approx(4 * 6 / sum(run["step_seconds"]), rel=1e-3)
    assert float(row["ci_low"]) <= rate <= float(row["ci_high"])
    assert float(row["time_seconds"]) > sum(run["step_seconds"])
    assert run["losses"][-1] < run["losses"][0]


def test_a_cells_script_repeats_it(user):
    (row,) = user.run()
    subprocess.run(
        ["bash", f"out/cells/{row['cell']}/run.sh", "again"], cwd=user.folder, check=True
    )
    events = [json.loads(line) for line in (user.folder / "again").read_text().splitlines()]
    losses = [event["loss"] for event in events if event["event"] == "step"]
    assert losses == user.result(row)["runs"][0]["losses"]


def test_every_thread_sits_on_a_core_of_its_own(user, two_cores):
    (pool,) = user.json("node")["pools"]
    (row,) = user.run(devices=[{"device": "cpu", "cores": 2, "inter_threads": 2}])
    last = (user.folder / "out/cells" / row["cell"] / "events.jsonl").read_text().splitlines()[-1]
    assert json.loads(last)["affinity"] == [[pool[0]], [pool[1]]] * 2


def test_forward_mode_leaves_the_weights_alone(user):
    (row,) = user.run(mode="forward")
    assert len(set(user.result(row)["runs"][0]["losses"])) == 1


@pytest.mark.parametrize(
    ("key", "values", "status", "reason"),
    [
        ("learning_rate", [1e20, 1e-4], "diverged", "not finite"),
        ("batch_size", [50_000_000, 4], "out_of_memory", "needs at least"),
        ("precision", ["fp16", "fp32"], "unavailable", "fp16"),
        ("devices", [{"device": "cpu", "cores": 8000}, "cpu"], "unavailable", "8000 cores"),
        ("devices", [{"device": "gpu", "count": 99}, "cpu"], "unavailable", "GPU"),
    ],
)
def test_a_bad_cell_has_no_rate_and_costs_no_other(user, key, values, status, reason):
    bad, good = user.run(status=1, **{key: values})
    assert (bad["status"], bad["images_per_second"], good["status"]) == (status, "", "ok")
    assert reason in bad["reason"]
    assert "-" in user.rows("out/table.csv")[0].values()
    assert float(bad["peak_memory_mb"] or 0) < 500


def test_bf16_is_unavailable_without_its_instructions(user):
    (row,) = user.run(status=1, precision="bf16", env={"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert row["status"] == "unavailable"
    assert "bf16" in row["reason"]


def test_the_jobs_memory_limit_counts(user):
    (row,) = user.run(status=1, models="vgg16", env={"SLURM_MEM_PER_NODE": "400"})
    assert row["status"] == "out_of_memory"
    assert "400" in row["reason"]


def test_results_are_never_overwritten(user):
    user.run()
    before = (user.folder / "out/results.csv").read_bytes()
    assert "never overwritten" in user("run", "matrix.yaml", "--out", "out", status=2).stderr
    assert (user.folder / "out/results.csv").read_bytes() == before


def test_a_bad_matrix_exits_2_before_any_work(user):
    user.write("terra.yaml", "batch_size: 4\nmodels: [lenet, resnet-50]\n")
    assert user("run", "terra.yaml", status=2).stderr.startswith("terra.yaml:2:17: unknown model")
    assert "absent.yaml" in user("run", "absent.yaml", status=2).stderr
    assert not (user.folder / "results").exists()


def test_a_dry_run_prints_scripts_and_writes_nothing(user):
    assert "cnnbench-worker" in user("run", user.matrix(), "--dry_run").stdout
    assert [path.name for path in user.folder.iterdir()] == ["matrix.yaml"]


def test_values_never_become_shell_syntax(user):
    value = "$(touch hacked); `touch hacked` ' \" \\"
    (row,) = user.run(toolchains={"a b; touch hacked": {"env": {"MKL_NOTE": value}}})
    assert user.result(row)["runs"][0]["provenance"]["engine"]["variables"]["MKL_NOTE"] == value
    assert not list(user.folder.rglob("hacked"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_finished_cells_and_leaves_no_process(user, number):
    driver = user.start("run", user.matrix(num_batches=[2, 10_000_000]), "--out", "out")
    user.wait_until(lambda: len(list(user.folder.glob("out/cells/*/events.jsonl"))) == 2)
    driver.send_signal(number)
    assert driver.wait() == 1
    first, second = user.rows()
    assert (first["status"], second["status"]) == ("ok", "incomplete")
    assert number.name in second["reason"]
    user.wait_until(lambda: not user.processes())
