"""A folder of run folders is read as all of them."""

import json
from xml.etree import ElementTree

import pytest
from made_up import cell, write
from released_folders import copy_released, give_cores


def rate(value, toolchain="old", **fields):
    position = {"cell": 0, "device": 0, "toolchain": int(toolchain == "new")}
    return cell(value, toolchain=toolchain, position=position, **fields)


@pytest.fixture
def nights(user):
    for night, factor in enumerate([1, 1.02, 0.98]):
        write(user.folder / f"runs/{night}", rate(100 * factor), rate(50 / factor, "new"))


def test_merge_gives_what_naming_each_gives(user, nights):
    user("merge", "runs", "--out", "all")
    user("merge", "runs/0", "runs/1", "runs/2", "--out", "each")
    assert len(user.rows("all/results.csv")) == 6
    assert user.rows("all/results.csv") == user.rows("each/results.csv")


def test_compare_pools_the_runs_and_counts_a_merged_copy_once(user, nights):
    (pair,) = user.json("compare", "runs")["pairs"]
    assert (pair["ratio"], pair["verdict"]) == (pytest.approx(0.5, rel=1e-3), "slower")
    user("merge", "runs", "--out", "runs/joined")
    assert user.json("compare", "runs/joined")["pairs"] == [pair]
    assert user.json("compare", "runs")["pairs"] == [pair]


def test_compare_takes_such_a_folder_on_each_side(user):
    for side, value in [("before", 100), ("after", 50)]:
        for model in ("alexnet", "vgg16"):
            write(user.folder / side / model, rate(value, model=model))
    pairs = user.json("compare", "before", "after")["pairs"]
    assert {own["model"]: own["ratio"] for own in pairs} == pytest.approx(
        {"alexnet": 0.5, "vgg16": 0.5}
    )


def test_an_unrelated_run_is_not_the_base_and_is_named(user):
    write(user.folder / "runs/a", rate(7, "native", model="lenet"))
    write(user.folder / "runs/b", rate(100), rate(50, "new"))
    compared = user.json("compare", "runs")
    assert [(own["base"], own["other"]) for own in compared["pairs"]] == [("old", "new")]
    assert "lenet" in compared["without_base"][0]


def test_a_folder_that_is_still_empty_is_named(user, nights):
    (user.folder / "runs/3/cells").mkdir(parents=True)
    assert "runs/3 has no results yet" in user("compare", "runs").stderr
    assert "no results here" in user("merge", "runs/0", "runs/3", "--out", "x", status=2).stderr
    shown = user("status", "runs", status=1).stdout
    assert "runs/3: no results here" in shown
    assert shown.count("Cells: 2 ok") == 3


def test_status_keeps_the_folders_apart_in_its_files(user, nights):
    shown = user("status", "runs", "--junit", "j.xml", "--prometheus", "m.prom").stdout
    assert shown == user("status", "runs/0", "runs/1", "runs/2").stdout
    assert "== runs/2\n" in shown
    names = {case.get("name") for case in ElementTree.parse(user.folder / "j.xml").iter("testcase")}
    assert names == {f"runs/{night}/cell{n}" for night in range(3) for n in range(2)}
    assert (user.folder / "m.prom").read_text().count("cnnbench_cell_rate{") == 6


def test_status_judges_an_acceptance_test_among_them_as_one(user, nights, monkeypatch):
    folder = copy_released(user, monkeypatch, "accepted").rename(user.folder / "runs/new")
    assert "cores, not 64" in user("status", "runs", status=1).stdout
    give_cores(folder, 64)
    assert "Nodes: 1 pass" in user("status", "runs").stdout


def test_a_submitted_folder_without_results_leads_to_status(user):
    user.write("out/submission.json", json.dumps({}))
    (user.folder / "out/cells").mkdir()
    assert "`cnnbench status out`" in user("compare", "out", status=2).stderr
