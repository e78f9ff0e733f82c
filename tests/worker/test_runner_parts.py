"""The parts of the runners that need no framework."""

import json
import re
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def runners(user, monkeypatch):
    monkeypatch.syspath_prepend(user.root / "src/worker/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def test_settings_are_read_off_the_tensors(user, monkeypatch):
    from in_effect import Output, read_off
    from network import Network

    network = Network(json.loads(user("models", "lenet", "--graph").stdout), 0)
    seen = {n: Output("float32", (6, *node["output"])) for n, node in enumerate(network.nodes)}
    assert read_off(network, seen, ["gpu"], tf32=True) == {
        "device": "gpu",
        "batch_size": 6,
        "image": [28, 28, 3],
        "graph_hash": network.hash(),
        "precision": "tf32",
    }
    found = read_off(
        network, {**seen, 1: Output("float16", (6, 27, 28, 32))}, ["gpu", "cpu"], False
    )
    assert (found["device"], found["precision"]) == ("cpu and gpu", "fp16 and fp32")
    assert found["graph_hash"] != network.hash()
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    monkeypatch.setenv("ONEDNN_DEFAULT_FPMATH_MODE", "BF16")
    assert read_off(network, seen, ["gpu"], tf32=True)["precision"] == "fp32"
    assert "BF16" in read_off(network, seen, ["cpu"], tf32=False)["precision"]


def test_they_hide_the_variables_that_the_native_worker_hides(user):
    from provenance import SECRET

    endings = "TOKEN XTOKEN TOKENS API_KEY PKEY PWD PASS PASSES SECRET_2 AUTH AUTHOR APIKEY JWT"
    names = [f"NCCL_{ending}" for ending in endings.split()]
    (row,) = user.run(env=dict.fromkeys(names, "v"))
    variables = user.result(row)["runs"][0]["provenance"]["engine"]["variables"]
    assert [variables[name] != "v" for name in names] == [
        bool(SECRET.search(name)) for name in names
    ]


def test_they_record_the_variables_and_libraries_that_the_native_worker_records(user):
    from provenance import LIBRARIES, VARIABLES

    source = (user.root / "src/system/provenance.cpp").read_text()

    def native(name):
        return re.findall(r'"(\w+)"', re.search(name + r"\{(.*?)\}", source, re.DOTALL)[1])

    assert LIBRARIES.pattern.split("(")[1].split(")")[0].split("|") == [
        name.removeprefix("lib") for name in native("kLibraryPrefixes")
    ]
    names = native("kVariables") + [prefix + "X" for prefix in native("kVariablePrefixes")]
    assert [name for name in names if not VARIABLES.fullmatch(name)] == []


def test_they_group_the_steps_of_a_burn_in_as_the_native_worker_does(user, monkeypatch):
    import main
    from job import Events

    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(main, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for case in json.loads((user.root / "tests/worker/step_groups.json").read_text()):
        settings = {"duration_seconds": case["duration"], "patience_seconds": case["patience"]}
        events = Events(user.folder / case["why"])
        burn_in = main.BurnIn(SimpleNamespace(settings=settings), events)
        for seconds in case["steps"]:
            clock.now += seconds
            burn_in.report(seconds, loss=1)
        groups = map(json.loads, events.path.read_text().splitlines())
        wanted = [(case["size"], mean) for mean in case["means"]]
        assert [(group["count"], group["seconds"]) for group in groups] == wanted, case["why"]
