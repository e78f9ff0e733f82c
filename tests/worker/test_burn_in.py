import pytest


def test_a_burn_in_runs_for_its_time_and_replays_its_steps(user):
    (row,) = user.run(duration="2s", models="trivial", image_size=8, deterministic=True)
    run = user.result(row)["runs"][0]
    laps = run["burn_in"]["timeline"]
    assert float(row["time_seconds"]) >= 2
    assert int(row["num_batches"]) == len(laps) * run["burn_in"]["steps_in_group"]
    assert int(row["replayed_steps"]) > 0
    seconds = sum(1 / lap["images_per_second"] for lap in laps)
    assert float(row["images_per_second"]) == pytest.approx(len(laps) / seconds, rel=1e-3)
    user("report", "out", "--out", "site")
    assert "Images/second during burn-in" in (user.folder / "site/index.html").read_text()


def test_a_slowdown_is_reported_with_its_time(user):
    # The real worker's events, with made-up laps that are twice as slow after ten minutes.
    script = f"""#!/usr/bin/env python3
import json, subprocess, sys
probe = '"probe"' in open(sys.argv[1]).read()
subprocess.run(["{user.worker}", sys.argv[1], sys.argv[2] if probe else "raw"], check=True)
lines = sys.exit() if probe else open("raw").readlines()
laps = [
    dict(event="step", loss=1, count=10, elapsed=t, seconds=1 if t <= 600 else 2)
    for t in [*range(10, 601, 10), *range(620, 1201, 20)]
]
open(sys.argv[2], "a").writelines([*lines[:3], *(json.dumps(x) + "\\n" for x in laps), lines[-1]])
"""
    (row,) = user.run(
        duration="1s", toolchains={"t": {"worker": str(user.write("worker", script))}}
    )
    figures = ("initial_images_per_second", "sustained_images_per_second", "slowdown_at_seconds")
    assert [float(row[key]) for key in figures] == [4, 2, 600]
    assert "the rate fell after 10m" in row["warnings"]


def test_a_burn_in_on_real_data_says_that_it_replays_nothing(user):
    user("dataset", "data", "--images=4")
    (row,) = user.run(duration="1s", data="data")
    assert row["replayed_steps"] == ""
    assert "no step was replayed" in row["warnings"]
