import json
import random
import shutil
import xml.etree.ElementTree as ET

import pytest
from made_up import cell, night, write_nights

CONTENTION = ["contention: other processes took 0.9 cores"]


def level(count, rate, **fields):
    noise = random.Random(count * rate)
    return [cell(rate * noise.uniform(0.98, 1.02), **fields) for _ in range(count)]


def history(user, *series, status=0, words=()):
    shutil.rmtree(user.folder / "nights", ignore_errors=True)
    write_nights(user.folder / "nights", *series)
    return user.json("history", "nights", "--fail-on-regression", *words, status=status)["series"]


def modules(names):
    return {"variables": {"LOADEDMODULES": names}}


def test_a_change_has_its_night_its_size_and_what_differs(user):
    before = {"host_facts": {"bios": "2.1"}, "engine_facts": modules("GCC/14:blas/1")}
    after = {"host_facts": {"bios": "2.2", "kernel": "9"}, "engine_facts": modules("GCC/14:blas/2")}
    fell = level(12, 100, **before) + level(8, 90, **after)
    flat = level(20, 50, model="vgg11")
    fallen, steady = history(user, fell, flat, status=1, words=["--junit", "out.xml"])
    assert (steady["model"], steady["changes"], len(steady["points"])) == ("vgg11", [], 20)
    assert [fallen[key] for key in ("system", "label", "toolchain")] == [
        "workstation",
        "CPUx2",
        "native",
    ]
    (change,) = fallen["changes"]
    assert (change["folder"], change["date"][:10]) == (f"nights/{night(12)}", night(12))
    assert change["ci_low"] < 0.9 < change["ci_high"] < 0.93
    found = {own["key"]: (own["before"], own["after"]) for own in change["differences"]}
    assert found.keys() == {"bios", "kernel", "LOADEDMODULES"}
    assert found["LOADEDMODULES"] == ("blas/1", "blas/2")
    failures = [case.find("failure") for case in ET.parse(user.folder / "out.xml").iter("testcase")]
    assert [failure is None for failure in failures] == [False, True]
    text = user("history", *sorted(user.folder.glob("nights/*"), reverse=True)).stdout
    assert f"Regression on {night(12)}" in text
    assert "bios went from 2.1 to 2.2" in text


@pytest.mark.parametrize(
    ("levels", "words", "status"),
    [
        ([100, 120], [], 0),
        ([100, 80, 100], [], 0),
        ([100, 70, 85], [], 1),
        ([100, 80, 80], ["--since", night(10)], 1),
        ([100, 80, 80], ["--since", night(11)], 0),
        ([100, 80], ["--since", "1d"], 0),
    ],
)
def test_only_a_fall_that_lasts_is_a_regression(user, levels, words, status):
    rates = [own for rate in levels for own in level(10, rate)]
    assert history(user, rates, status=status, words=words)[0]["changes"]


def test_one_odd_night_is_marked_and_its_differences_are_told(user):
    (series,) = history(user, [*level(10, 100), cell(50, host_facts={"kernel": "9"})])
    assert series["changes"] == []
    assert [point["outlier"] for point in series["points"]] == [False] * 10 + [True]
    assert series["unconfirmed"]["ratio"] == pytest.approx(0.5, abs=0.01)
    assert "kernel went from" in user("history", "nights").stdout


def test_disturbed_nights_are_no_change_unless_they_last(user):
    (series,) = history(user, level(10, 100) + level(3, 60, warnings=CONTENTION))
    assert series["changes"] == []
    assert [point["disturbed"] for point in series["points"]] == [False] * 10 + [True] * 3
    assert history(user, level(10, 100) + level(5, 60, warnings=CONTENTION), status=1)


def test_a_cell_that_stops_working_is_a_regression_and_a_damaged_one_stays(user):
    failed = cell(1, status="failed", reason="no such module", batch_size=None)
    (series,) = history(user, [*level(4, 100), failed], status=1)
    assert (series["points"][-1]["rate"], series["points"][-1]["reason"]) == (
        None,
        "no such module",
    )
    path = user.folder / "nights" / night(1) / "cells/cell0/result.json"
    path.write_text(path.read_text()[:-200])
    (user.folder / "nights/empty").mkdir()
    done = user("history", *user.folder.glob("nights/*"), "--json")
    assert "result.json is damaged" in done.stdout
    assert "empty: no results" in done.stderr


def test_a_cell_is_followed_across_nodes_and_releases_but_not_across_work(user):
    newer = {"host": "other", "graph_hash": "ab", "image_size": 227}
    nights = level(4, 100) + level(4, 100, **newer) + level(4, 50, **newer, batch_size=64)
    assert [len(own["points"]) for own in history(user, nights)] == [8, 4]


def test_devices_that_take_turns_are_followed_apart(user):
    old, new = level(5, 100, device_name="old"), level(5, 200, device_name="new")
    turns = [own for pair in zip(old, new, strict=True) for own in pair]
    assert [round(own["level"], -2) for own in history(user, turns)] == [200, 100]
    (change,) = history(user, old + new)[0]["changes"]
    assert change["differences"][0]["key"] == "device_name"


def test_the_order_and_layout_of_a_file_do_not_matter(user):
    # These runs are not whole, so the rates are only there if the runs were passed over.
    nights = [
        {**own, "reason": 'a "runs": [ \\', "runs": [{"a": ["]}", '\\"']}]} for own in level(4, 100)
    ]
    (series,) = history(user, nights)
    assert series["level"] == pytest.approx(100, abs=2)
    for path in user.folder.glob("nights/*/cells/*/result.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True, indent="\t"))
    assert user.json("history", "nights", f"nights/{night(0)}")["series"] == [series]


def test_bad_input_is_named(user):
    assert "nowhere: no results" in user("history", "nowhere", status=2).stderr
    assert '"30"' in user("history", ".", "--since", "30", status=2).stderr
