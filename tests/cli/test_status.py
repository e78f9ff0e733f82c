"""`status` with answers of squeue that the cluster suite's small Slurm does not give."""

import json

import pytest
from made_up import cell, write


@pytest.fixture
def status(user, without_slurm):
    def show(entries, *queue):
        entries = {
            name: {"job": job, "tasks": 1, "attempts": 1, "excuse": ""}
            for name, job in entries.items()
        }
        submission = {"request": "", "each_node": False, "entries": entries}
        user.write("out/submission.json", json.dumps(submission))
        user.write("slurm/squeue", "#!/bin/sh\ncat << 'END'\n" + "\n".join(queue) + "\nEND\n")
        return user("status", "out", status=1).stdout

    return show


def test_long_lists_of_nodes_and_reasons_are_cut_to_fit(status):
    nodes = "compute-[" + ",".join(map(str, range(1000, 1100, 2))) + "]"
    shown = status(
        {"cpu1": "123456789", "gpu2": "123456790"},
        f"123456789|N/A|RUNNING|{nodes}|10-23:59:59|None",
        f"123456790|N/A|PENDING||0:00|ReqNodeNotAvail, UnavailableNodes:{nodes}",
    )
    _, running, pending = shown.splitlines()[:3]
    assert running.split()[:3] == ["123456789", "cpu1", "running"]
    assert "compute-[1000,1002" in running
    assert "ReqNodeNotAvail" in pending
    assert max(map(len, shown.splitlines())) <= 100


def test_a_job_that_slurm_has_forgotten_has_ended_on_the_node_that_it_noted(user, status):
    user.write("out/logs/7.nodes", "n42\n")
    shown = status({"cpu1": "7"})
    assert shown.splitlines()[1].split()[:4] == ["7", "cpu1", "ended", "n42"]
    assert "1 of 1 tasks have no results" in shown


def test_a_slurm_that_does_not_answer_is_not_taken_for_an_empty_queue(user, status):
    status({"cpu1": "7"})
    user.write("slurm/squeue", "#!/bin/sh\necho no controller; exit 1")
    shown = user("status", "out", status=1).stdout
    assert shown.splitlines()[1].split()[2] == "unknown"
    assert "Slurm cannot be asked from here: no controller" in shown


def test_a_wide_table_is_split_and_loses_no_figure(user):
    cells = [cell(1000 + n, toolchain=f"toolchain-{n}") for n in range(7)]
    write(user.folder / "out", *({**own, "warnings": ["word " * 40]} for own in cells))
    shown = user("status", "out").stdout
    assert max(map(len, shown.splitlines())) <= 100
    assert [shown.count(f"{1000 + n}.00") for n in range(7)] == [1] * 7
    assert shown.count("word") == 40


def test_a_file_that_a_running_job_removes_does_not_end_the_status(user, status):
    part = write(user.folder / "out/parts/cpu1-1", cell(10))
    (part / "cells/cell0/result.json.1.partial").symlink_to("gone")  # listed, and then absent
    assert "Cells: 1 ok" in status({"cpu1": "7"}, "7|N/A|RUNNING|n1|0:01|None")
