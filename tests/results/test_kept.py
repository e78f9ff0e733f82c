"""No result is dropped in silence, by report, merge, compare or a resumed run."""

import json
import shutil

import pytest


def copy_with(user, name, **changes):
    """A copy of the folder `out`, with these fields in every result."""
    shutil.copytree(user.folder / "out", user.folder / name)
    for path in user.folder.glob(f"{name}/cells/*/result.json"):
        result = {**json.loads(path.read_text()), **changes}
        result["rates"] = [result["images_per_second"]]
        path.write_text(json.dumps(result))


def cell(user, row):
    return user.folder / "out/cells" / row["cell"]


@pytest.mark.parametrize(
    ("key", "value", "column"),
    [
        ("optimizer", "adam", "optimizer"),
        ("kernels", "library", "kernels"),
        ("seed", 5, "seed"),
        ("host", "elsewhere", "host"),
        ("date", "2020-01-02T15:00:00Z", "run"),
    ],
)
def test_results_that_differ_in_one_thing_both_stay_and_are_told_apart(user, key, value, column):
    user.run()
    copy_with(user, "a", date="2020-01-02T09:00:00Z", images_per_second=111)
    copy_with(user, "b", **{"date": "2020-01-02T09:00:00Z", "images_per_second": 222, key: value})
    for command in ("report", "merge"):
        user(command, "a", "b", "a", "--out", command)
        first, second = user.rows(f"{command}/table.csv")
        assert list(first)[:2] == ["model", column]
        assert [list(row.values())[2] for row in (first, second)] == ["111.00", "222.00"]


def test_other_days_are_listed_even_where_they_failed(user):
    user.run()
    copy_with(user, "early", date="2020-01-02T09:00:00Z", images_per_second=111)
    copy_with(user, "late", date="2999-01-02T09:00:00Z", status="diverged")
    user("report", "late", "out", "early", "--out", "site")
    assert [row["status"] for row in user.rows("site/history.csv")] == ["ok", "diverged"]
    assert all(text in (user.folder / "site/index.md").read_text() for text in ("111", "diverged"))


def test_merge_lets_only_the_same_cell_replace_a_failure_and_says_so(user):
    user.run()
    copy_with(user, "same", status="diverged")
    copy_with(user, "other", status="diverged", optimizer="adam")
    done = user("merge", "same", "other", "out", "--out", "all", status=1)
    assert "gives way" in done.stderr
    rows = user.rows("all/results.csv")
    assert {row["optimizer"]: row["status"] for row in rows} == {"sgd": "ok", "adam": "diverged"}


def test_merged_runs_are_the_repeats_of_a_base(user):
    user.run()
    for name, rate in (("a", 99), ("b", 100), ("c", 101), ("d", 50), ("e", 51)):
        copy_with(user, name, images_per_second=rate)
    user("merge", "a", "b", "c", "--out", "before")
    user("merge", "d", "e", "--out", "after")
    (pair,) = user.json("compare", "before", "after")["pairs"]
    assert (pair["ratio"], pair["verdict"]) == (pytest.approx(0.505, abs=1e-3), "slower")
    (pair,) = user.json("compare", "before", "d")["pairs"]
    assert pair["ratio"] == pytest.approx(0.5, abs=1e-3)


def test_a_merged_base_is_matched_by_its_settings(user):
    user.run()
    copy_with(user, "sgd", images_per_second=100)
    copy_with(user, "adam", images_per_second=80, optimizer="adam")
    copy_with(user, "new", images_per_second=40, optimizer="adam")
    user("merge", "sgd", "adam", "--out", "base")
    forward, backward = user.json("compare", "base", "new"), user.json("compare", "new", "base")
    assert [pair["ratio"] for pair in forward["pairs"] + backward["pairs"]] == [0.5, 2]
    assert ["optimizer=sgd" in text for text in forward["missing"]] == [True]
    assert ["optimizer=sgd" in text for text in backward["without_base"]] == [True]


@pytest.mark.parametrize("gone", ["result.json", "."])
def test_a_lost_result_still_counts(user, gone):
    rows = user.run(seed=[1, 2, 3])
    path = cell(user, rows[1]) / gone
    path.unlink() if path.is_file() else shutil.rmtree(path)
    done = user("merge", "out", "--out", "merged", status=1)
    assert "2 of 3 cells are ok" in done.stderr
    assert rows[1]["cell"] in done.stderr
    assert [row["seed"] for row in user.rows("merged/table.csv")] == ["1", "2", "3"]
    assert "1 incomplete, 2 ok" in user("status", "out", status=1).stdout
    user("report", "merged", "--out", "site")
    assert "1 of 3 measurements gave no result" in (user.folder / "site/index.md").read_text()


@pytest.mark.parametrize(
    "damage", [lambda text: text[:100], lambda text: text.replace("losses", "x")]
)
def test_resume_sets_a_damaged_result_aside_and_runs_its_cell_again(user, damage):
    first, second = user.run(seed=[1, 2])
    path = cell(user, second) / "result.json"
    damaged = damage(path.read_text())
    path.write_text(damaged)
    kept, again = user.run("--resume", seed=[1, 2])
    assert (kept, again["status"]) == (first, "ok")
    assert path.with_suffix(".json.damaged").read_text() == damaged
    assert "is damaged" in user.last.stderr


def test_resume_leaves_a_newer_result_alone(user):
    (row,) = user.run()
    (cell(user, row) / "result.json").write_text('{"format_version": 99}')
    user.run("--resume", status=2)
    assert "newer cnnbench" in user.last.stderr
