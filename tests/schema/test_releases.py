"""What a release accepted or stored still works: the two promises of docs/results.md."""

import json
import re
import shutil
from pathlib import Path

import pytest

RELEASES = [path for path in (Path(__file__).parent.parent / "releases").iterdir() if path.is_dir()]
FOLDERS = ["trained", "burn_in", "submitted"]


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda path: path.name)
def release(request, user):
    shutil.copytree(request.param, user.folder, dirs_exist_ok=True)
    return request.param


def stored(user, name):
    return json.loads((user.folder / name).read_text())


def missing(then, now, where=""):
    """The fields that have gone or changed their type. Lists are judged by their first items."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [
            path
            for key, value in then.items()
            for path in (
                missing(value, now[key], f"{where}.{key}") if key in now else [f"{where}.{key}"]
            )
        ]
    if isinstance(then, list) and isinstance(now, list):
        return missing(then[0], now[0], where) if then and now else []
    return [] if then is None or type(then) is type(now) else [where]


def as_then(rows, then):
    """These rows, in the columns that the release had."""
    assert list(rows[0])[: len(then[0])] == list(then[0])
    return [{key: row[key] for key in then[0]} for row in rows]


def test_every_command_keeps_its_flags(user):
    for command, flags in stored(user, "flags.json").items():
        assert set(flags) <= set(re.findall(r"--[\w-]+", user(command, "--help").stdout)), command


def test_its_matrices_are_valid(user):
    matrices = list(user.folder.glob("matrices/*.yaml"))
    assert matrices
    for matrix in matrices:
        user("run", matrix, "--dry-run")


def test_its_graph_files_are_the_same_networks(user):
    assert json.loads(user("models", "lenet", "--graph").stdout) == stored(
        user, "graphs/lenet.json"
    )
    (then,) = user.rows("burn_in/results.csv")
    (row,) = user.run(models="graphs/every_operation.json")
    old = stored(user, f"burn_in/cells/{then['cell']}/result.json")
    assert user.result(row)["graph_hash"] == old["graph_hash"]


def test_commands_keep_their_json_fields(user):
    user("audit", "--json", "audit.json", "--", "sleep", "1.2")
    audit = stored(user, "outputs/audit.json")
    audit["software"]["variables"] = {}
    assert missing(audit, stored(user, "audit.json")) == []
    for words in (["compare", "trained"], ["verify", "lenet"], ["node", "--measure"], ["models"]):
        assert missing(stored(user, f"outputs/{words[0]}.json"), user.json(*words)) == [], words


def test_verify_and_compare_give_the_same_figures(user):
    (then,), (now,) = stored(user, "outputs/verify.json"), user.json("verify", "lenet")
    assert now["gradient_norms"] == pytest.approx(then["gradient_norms"], rel=1e-3)
    (then,), (now,) = (
        stored(user, "outputs/compare.json")["pairs"],
        user.json("compare", "trained")["pairs"],
    )
    assert {key: now[key] for key in then} == then


def test_its_matrix_gives_the_same_cells_columns_fields_and_jobs(user):
    user("run", "trained/matrix.yaml", "--out", "out", status=1)
    then = user.rows("trained/results.csv")
    now = as_then(user.rows(), then)
    assert [(row["cell"], row["status"]) for row in now] == [
        (row["cell"], row["status"]) for row in then
    ]
    assert list(user.rows("out/table.csv")[0]) == list(user.rows("trained/table.csv")[0])
    cell = f"cells/{then[0]['cell']}"
    old, new = (stored(user, f"{name}/{cell}/result.json") for name in ("trained", "out"))
    assert new["runs"][0]["losses"] == pytest.approx(old["runs"][0]["losses"], rel=1e-3)
    # What these hold depends on the machine.
    for engine in (old["preflight"], old["runs"][0]["provenance"]["engine"]):
        engine.update(nodes_by_kernel={}, variables={})
    old["runs"][0]["provenance"]["host"] = {"name": ""}
    assert [path for path in missing(old, new) if "barrier" not in path] == []
    # Its workers refuse a key that they do not know.
    old, new = (stored(user, f"{name}/{cell}/job.json") for name in ("trained", "out"))
    new["settings"]["pools"] = old["settings"]["pools"]
    assert new == old


def test_its_worker_is_verified_as_far_as_it_can_be(user, old_worker):
    matrix = user.matrix(num_classes=["default", 10], toolchains={"old": old_worker})
    for result in user.json("verify", "--matrix", matrix):
        assert result["errors"]["worst_norm"] < 1e-3
        assert "too old" in result["warnings"][0]


@pytest.mark.parametrize("folder", FOLDERS)
def test_its_results_open_merge_and_report_whole(user, release, folder):
    then = user.rows(release / folder / "results.csv")
    status = int(any(row["status"] != "ok" for row in then))
    user("status", folder, status=status)
    user("merge", folder, "--out", "merged", status=status)
    user("report", folder, "--out", "site")
    for name in ("merged", "site"):
        assert as_then(user.rows(f"{name}/results.csv"), then) == then
        assert user.rows(f"{name}/table.csv") == user.rows(release / folder / "table.csv")
    for row in then:
        path = f"cells/{row['cell']}/result.json"
        text = (release / folder / path).read_text().replace("made-up-token", "(hidden)")
        assert {**stored(user, f"merged/{path}"), "position": 0} == {
            **json.loads(text),
            "position": 0,
        }
    assert "made-up-token" not in (user.folder / "site/index.html").read_text()
    ratios = [pair["ratio"] for pair in user.json("compare", folder, "merged")["pairs"]]
    assert ratios == [1] * sum(row["status"] == "ok" for row in then)


def test_its_run_resumes(user):
    then = user.rows("trained/results.csv")
    user("run", "trained/matrix.yaml", "--out", "out", status=1)
    for row in then[:2]:
        # A run resumes only on its own CPU and libraries.
        path = user.folder / "trained/cells" / row["cell"] / "result.json"
        here = {key: user.result(row)[key] for key in ("cpu", "preflight")}
        path.write_text(json.dumps({**json.loads(path.read_text()), **here}))
    shutil.rmtree(path.parent)
    user("run", "trained/matrix.yaml", "--out", "trained", "--resume", status=1)
    kept, again, _ = user.rows("trained/results.csv")
    keys = ["images_per_second", "ci_low", "date", "host", "percent_of_peak"]
    assert [kept[key] for key in keys] == [then[0][key] for key in keys]
    assert (again["status"], again["date"] != then[1]["date"]) == ("ok", True)


def test_its_imported_dates_are_read_as_dates(user):
    user("report", "imported", "--out", "site")
    (row,) = user.rows("site/results.csv")
    assert (row["date"], row["images_per_second"], row["gpu_watts"]) == (
        "2019-03-14",
        "30.00",
        "260",
    )


def test_its_acceptance_test_is_judged_as_it_was_submitted(user):
    assert "cores, not 64" in user("status", "accepted", status=1).stdout
