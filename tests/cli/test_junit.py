"""The XML fails a case exactly when the command exits with 1."""

import json
import shutil
import signal
from xml.etree import ElementTree

import pytest
from released_folders import copy_released, give_cores

JUNIT = ["--junit", "reports/junit.xml"]


def command(line):
    return {"engine": "command", "command": line, "pattern": r"rate (\d+)"}


def outcomes(user, name="reports/junit.xml"):
    """For each case, the tag and text of what it holds."""
    (suite,) = ElementTree.parse(user.folder / name).getroot()
    cases = {case.get("name"): [(own.tag, own.text) for own in case] for case in suite}
    assert int(suite.get("tests")) == len(cases)
    assert int(suite.get("failures")) == len(suite.findall("*/failure"))
    return {name: held[0] if held else ("", "") for name, held in cases.items()}


def failures(user):
    return {name: text for name, (tag, text) in outcomes(user).items() if tag == "failure"}


def test_a_crash_fails_its_case_whatever_it_printed(user):
    user.write("crash", "#!/bin/bash\nprintf '<a> & ]]> \\xff\\x01\\xef\\xbf\\xbf é\\n'; exit 3")
    toolchains = {"good": command("echo rate 50"), "bad": command("./crash")}
    good, bad = user.run(*JUNIT, status=1, toolchains=toolchains)
    assert list(failures(user)) == [bad["cell"]]
    assert "<a> & ]]>" in failures(user)[bad["cell"]]
    assert outcomes(user)[good["cell"]][1].startswith("50.00 images/second")
    of_run = outcomes(user)
    user("status", "out", "--junit", "again.xml", status=1)
    assert outcomes(user, "again.xml").keys() == of_run.keys()


def test_a_name_may_hold_any_bytes(user):
    (row,) = user.run(toolchains={"a": command("echo rate 50")})
    cells = user.folder / "out/cells"
    (cells / row["cell"]).rename(cells / 'é<"\udcff\x1b\uffff')
    user("status", "out", *JUNIT)
    assert list(outcomes(user)) == ['é<"\\xff\\x1b\\uffff']


@pytest.mark.parametrize(("least", "status"), [(40, 0), (60, 1)])
def test_expect_is_a_case(user, least, status):
    keys = {"toolchains": {"a": command("echo rate 50")}, "expect": {"min_rate": {"lenet": least}}}
    user.run("--junit", "out/reports/junit.xml", status=status, **keys)
    tag, text = outcomes(user, "out/reports/junit.xml")["expect"]
    assert (tag == "failure") == ("lenet reached 50" in text) == bool(status)


@pytest.mark.unsanitized
def test_a_run_fails_until_it_has_finished(user):
    user.write("slow", "#!/bin/bash\ntouch started; sleep 100")
    user.write("reports/junit.xml", "last night's")
    matrix = user.matrix(toolchains={"a": command("./slow")})
    process = user.start("run", matrix, "--out", "out", *JUNIT)
    try:
        user.wait_until((user.folder / "started").exists)
        assert list(failures(user)) == ["finished"]
    finally:
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode == 1
    assert failures(user)[user.rows()[0]["cell"]].startswith("incomplete")


@pytest.mark.parametrize("flag", ["--junit", "--prometheus"])
@pytest.mark.parametrize("file", [".", "new/", "matrix.yaml/x", "link", "x" * 255])
def test_a_file_that_cannot_be_written_is_refused_first(user, flag, file):
    (user.folder / "link").symlink_to(user.matrix())
    done = user("run", "matrix.yaml", "--out", "out", flag, file, status=2)
    assert f'{flag} "{file[:20]}' in done.stderr
    assert sorted(path.name for path in user.folder.iterdir()) == ["link", "matrix.yaml"]


def test_a_dry_run_writes_nothing(user):
    user("run", user.matrix(), "--dry-run", *JUNIT, "--prometheus", "reports/a.prom")
    assert not (user.folder / "reports").exists()


def test_a_submitted_folder_fails_while_a_task_has_no_results(user, monkeypatch):
    folder = copy_released(user, monkeypatch, "submitted")
    user("status", "out", *JUNIT)
    assert outcomes(user).keys() == {"tasks", *(row["cell"] for row in user.rows())}
    next(folder.glob("parts/*/results.csv")).unlink()
    user("status", "out", *JUNIT, status=1)
    assert list(failures(user)) == ["tasks"]


def test_an_acceptance_test_has_a_case_for_each_node(user, monkeypatch):
    folder = copy_released(user, monkeypatch, "accepted")
    user("status", "out", *JUNIT, status=1)
    assert failures(user) == {"n1": "fail: it has 2 cores, not 64"}
    give_cores(folder, 64)
    user("status", "out", *JUNIT)
    assert list(outcomes(user)) == ["n1"]
    shutil.rmtree(folder / "nodes")
    user("status", "out", *JUNIT, status=1)
    assert failures(user)["n1"].startswith("not run")


def test_the_fabrics_job_is_a_case(user, monkeypatch):
    folder = copy_released(user, monkeypatch, "accepted")
    give_cores(folder, 64)
    submission = json.loads((folder / "submission.json").read_text())
    submission["entries"]["the fabric"] = {**submission["entries"]["n1"], "job": "7"}
    user.write("out/submission.json", json.dumps(submission))
    user("status", "out", *JUNIT, status=1)
    assert failures(user) == {"fabric": "job 7 has left no results"}


def test_an_error_that_ends_the_command_is_a_failing_case(user, monkeypatch):
    folder = copy_released(user, monkeypatch, "accepted")
    (folder / "nodes.csv").unlink()
    (folder / "nodes.csv").mkdir()
    user("status", "out", *JUNIT, status=1)
    assert "nodes.csv" in failures(user)["finished"]
