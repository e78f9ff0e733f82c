"""What the driver makes of `job` and `target`. The steps' times and the accuracies are scripted."""

import re
from pathlib import Path

import pytest

GPT = str(Path(__file__).parents[1] / "graphs/small_gpt2.json")
CORE = {"device": "cpu", "cores": 1}
QUICK = {"devices": CORE, "precision": "bf16"}
TARGET = {"data": ".", "target": {"accuracy": 0.8, "epochs": 3}, **QUICK}


def test_a_job_gives_hours_and_names_the_fastest_and_the_cheapest(user, scripted):
    toolchain = scripted(seconds=[0.49, 0.5, 0.51])
    toolchain["gpu"] = {"env": scripted(seconds=[0.05])["env"]}
    rows = user.run(
        models=["lenet", GPT],
        sequence_length=8,
        mode=["training", "forward"],
        precision="bf16",
        devices=[CORE, {"device": "gpu", "count": 1}],
        toolchains={"t": toolchain},
        job={"samples": 28800, "epochs": 10},
        slurm={"su_rates": {"cpu": 1, "gpu": 64}},
    )
    trained = [("10.00", "10.00"), ("1.000", "64.00")]
    assert [(row["hours_to_train"], row["su_to_train"]) for row in rows] == [
        *trained,
        *[("", "")] * 2,
    ] * 2
    assert float(rows[0]["hours_to_train_low"]) == pytest.approx(
        80 / float(rows[0]["ci_high"]), 1e-3
    )
    assert float(rows[0]["hours_to_train_high"]) > 10
    user("report", "out", "--out", "site")
    page = (user.folder / "site/index.md").read_text()
    page = page.replace("1 GPU ", "GPUx1 ").replace("1 CPU core ", "CPUx1 ")
    for text in (user.last.stdout, user("status", "out").stdout, page):
        assert text.count("the fastest is GPUx1 with t, at 1.000 hours") == 2
        assert text.count("the cheapest is CPUx1 with t, at 10.00 hours") == 2
        assert text.count("rests on synthetic data") == 2
    assert "| Hours | From | To |" in page
    assert re.search(r"Hours to train for \S+ epochs? of \d+ samples", page)

    # Another job needs no new measurement.
    user("run", "matrix.yaml", "--out=out", "--resume", "--set=job={tokens: 2.304e5}")
    again = user.rows()
    assert [row["date"] for row in again] == [row["date"] for row in rows]
    assert (again[0]["hours_to_train"], again[4]["hours_to_train"]) == ("", "1.000")
    assert "`job` needs samples" in again[0]["warnings"]


def test_a_target_is_judged_from_the_evaluations(user, scripted):
    toolchains = {
        "slow": scripted(accuracies=[0.5, 0.7, 0.8, 0.9]),
        "fast": scripted(accuracies=[0.5, 0.85], seconds=[0.25]),
        "stuck": scripted(accuracies=[0.1, 0.3, 0.2]),
        "silent": scripted(accuracies=[1.5]),
    }
    rows = user.run(toolchains=toolchains, job={"samples": 100}, status=1, **TARGET)
    keys = ("status", "accuracy", "seconds_to_target", "num_batches", "rate")
    assert [tuple(row[key] for key in keys) for row in rows] == [
        ("ok", "0.8000", "15.00", "30", "8.000"),
        ("ok", "0.8500", "5.000", "20", "16.00"),
        ("failed", "0.3000", "", "", ""),
        ("failed", "", "", "", ""),
    ]
    assert rows[2]["reason"] == "the accuracy was 0.3000 at best in 3 epochs, and the target is 0.8"
    assert "synthetic" not in user.last.stdout
    user("report", "out", "--out", "site")
    page = (user.folder / "site/index.md").read_text()
    for text in (user.last.stdout, page):
        assert "fast reached an accuracy of 0.8500 after 5.000 seconds" in text
        assert "stuck did not reach an accuracy of 0.8; its best was 0.3000" in text
    assert "![Accuracy on the validation split" in page
    assert "slow reached 0.8000 in 15.00 seconds" in user("compare", "out").stdout
    (pair,) = user.json("compare", "out")["pairs"]
    assert (pair["base_seconds_to_target"], pair["other_seconds_to_target"]) == (15, 5)
    user("import", "out/results.csv", "--out", "again", status=1)
    assert user.rows("again/results.csv")[1]["seconds_to_target"] == "5.000"


def test_a_miss_on_several_ranks_blames_none_of_them(user, scripted, two_cores):
    toolchains = {"hit": scripted(accuracies=[0.9]), "miss": scripted(accuracies=[0.2])}
    ranks = {"device": "cpu", "cores": 2, "ranks_per_node": 2}
    hit, miss = user.run(**{**TARGET, "devices": ranks}, toolchains=toolchains, status=1)
    assert (hit["seconds_to_target"], hit["scaling_efficiency"]) == ("5.000", "1.000")
    assert miss["reason"].startswith("the accuracy was 0.2000")


def test_an_evaluation_does_not_count_as_a_slow_step(user, scripted):
    toolchain = scripted(accuracies=[0.1], seconds=[0.05], hangs=True)
    (row,) = user.run(toolchains={"t": toolchain}, watchdog=2, timeout=30, status=1, **TARGET)
    assert (row["status"], "no progress" in row["reason"]) == ("timeout", True)
