import re
import shutil
from datetime import datetime

import pytest
from released_folders import copy_released, give_cores

SERIES = re.compile(r"cnnbench_(\w+)\{(.*)\} (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def samples(user, name, file="metrics/nightly.prom", **wanted):
    """The labels and value of each series of this name that has the wanted labels."""
    lines = (user.folder / file).read_text().splitlines()
    series = [SERIES.fullmatch(line).groups() for line in lines if not line.startswith("#")]
    assert len({own[:2] for own in series}) == len(series)
    found = [(dict(LABEL.findall(own[1])), float(own[2])) for own in series if own[0] == name]
    return [(labels, value) for labels, value in found if wanted.items() <= labels.items()]


def values(user, name, **wanted):
    return [value for _, value in samples(user, name, **wanted)]


def test_only_a_cell_that_is_ok_has_a_rate(user, scripted):
    toolchains = {'a "b" \\c': scripted(seconds=[0.5, 0.6]), "absent": {"worker": "./absent"}}
    words = ["--prometheus", "metrics/nightly.prom"]
    rows = user.run(*words, status=1, toolchains=toolchains, batch_size=[4, 8])
    assert [row["status"] == "ok" for row in rows].count(True) == 2
    for row in rows:
        cell, ok = row["cell"], row["status"] == "ok"
        assert values(user, "cell_ok", cell=cell, sweep=f"batch_size={row['batch_size']}") == [ok]
        for name, column in (("rate", "rate"), ("rate_low", "ci_low"), ("rate_high", "ci_high")):
            expected = [pytest.approx(float(row[column]), rel=1e-3)] if ok else []
            assert values(user, f"cell_{name}", cell=cell) == expected
        if ok:
            started = datetime.strptime(row["date"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
            assert values(user, "cell_timestamp_seconds", cell=cell) == [started]
    labels = {"toolchain": r"a \"b\" \\c", "unit": "images/s", "report": "nightly"}
    assert len(values(user, "cell_rate", **labels)) == 2
    assert values(user, "passed") == [0]

    user("status", "out", "--prometheus", "again/nightly.prom", status=1)
    assert samples(user, "cell_rate", "again/nightly.prom") == samples(user, "cell_rate")
    assert [path.name for path in (user.folder / "metrics").iterdir()] == ["nightly.prom"]


def test_an_acceptance_test_gives_each_nodes_verdict(user, monkeypatch):
    folder = copy_released(user, monkeypatch, "accepted")
    give_cores(folder, 64)
    for status, verdict in enumerate(["pass", "not run"]):
        user("status", "out", "--prometheus", "metrics/nightly.prom", status=status)
        states = samples(user, "node_verdict", node="n1")
        assert [labels["verdict"] for labels, value in states if value] == [verdict]
        assert values(user, "passed") == [1 - status]
        shutil.rmtree(folder / "nodes", ignore_errors=True)


def test_health_gives_each_check(user, hardware):
    hardware.put("sys/devices/system/edac/mc/mc0", ce_count=0, ue_count=2)
    words = ["node", "--health", "--prometheus", "metrics/nightly.prom"]
    report = user.json(*words, env=hardware.env, status=1)
    states = samples(user, "health_check_status", node=report["host"])
    keys = ("check", "component", "status")
    assert {tuple(labels[key] for key in keys) for labels, value in states if value} == {
        tuple(check[key] for key in keys) for check in report["checks"]
    }
    assert values(user, "health_status", status="failed") == [1]
    assert "needs --health" in user("node", "--prometheus", "a.prom", status=2).stderr
