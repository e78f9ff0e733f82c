"""ReFrame, junitparser and promtool themselves take what cnnbench gives them. No Slurm is used."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from released_folders import copy_released

ENVS = Path(os.environ.get("CNNBENCH_ENVS", Path.home() / ".cache/cnnbench"))
READ_JUNIT = """
import json, sys
from junitparser import JUnitXml
(suite,) = JUnitXml.fromfile(sys.argv[1])
print(json.dumps([suite.failures, {c.name: [r.message for r in c.result] for c in suite}]))
"""


def command(line):
    return {"engine": "command", "command": line, "pattern": r"rate (\d+)"}


def tool(user, *words, status=0, **options):
    folders = [user.program.parent, ENVS / "reframe/bin", ENVS / "promtool/bin", os.environ["PATH"]]
    own = {"PATH": ":".join(map(str, folders)), "HOME": user.folder, "TMPDIR": user.folder}
    done = subprocess.run(
        words, cwd=user.folder, env={**os.environ, **own}, capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def reframe(user, *words, check=None, status=0):
    """Returns the report's one test case."""
    check = check or user.build / "share/cnnbench/reframe"
    tool(user, "reframe", "-c", check, *words, "-r", "--report-file=report.json", status=status)
    (case,) = json.loads((user.folder / "report.json").read_text())["runs"][0]["testcases"]
    return case


def test_reframe_reports_each_cell_in_its_unit(user):
    user.matrix(models=["lenet", str(user.root / "tests/graphs/small_gpt2.json")])
    case = reframe(user, "-S", "matrix=matrix.yaml", "-S", "run_options=--set=batch_size=2")
    with open(Path(case["outputdir"], "results/results.csv"), newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["unit"], row["batch_size"]) for row in rows] == [
        ("images/s", "2"),
        ("tokens/s", "2"),
    ]
    assert {name.split(":")[-1]: (own[0], own[4]) for name, own in case["perfvalues"].items()} == {
        row["cell"]: (float(row["rate"]), row["unit"]) for row in rows
    }


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"toolchains": {"a": {}, "b": command("false")}}, "-b: failed"),
        ({"models": "lennet"}, 'unknown model "lennet"'),
    ],
)
def test_reframes_sanity_check_needs_every_cell(user, keys, words):
    case = reframe(user, "-S", f"matrix={user.matrix(**keys)}", status=1)
    assert case["fail_phase"] == "sanity"
    assert words in case["fail_reason"]


@pytest.mark.parametrize(("rate", "phase"), [(2400, None), (2000, "performance")])
def test_the_manuals_site_test_holds_a_cell_to_its_reference(user, rate, phase):
    page = (user.root / "docs/integrations.md").read_text()
    (source,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    toolchains = {"native": command(f"echo rate {rate}")}
    device = {"device": "cpu", "cores": 1}
    matrix = user.matrix(models="resnet50", devices=[device], toolchains=toolchains)
    for site, here in {
        "/opt/cnnbench": user.build,
        "/etc/cnnbench/nightly.yaml": matrix,
        "grace:gpu": "generic:default",
        "GPUx1": "CPUx1",
    }.items():
        source = source.replace(site, str(here))
    case = reframe(user, check=user.write("site.py", source), status=1 if phase else 0)
    assert case["fail_phase"] == phase


def test_junitparser_reads_the_xml(user):
    user.write("crash", "#!/bin/bash\nprintf '<a> & \\xff\\x01\\n'; exit 3")
    toolchains = {"good": command("echo rate 5"), "bad": command("./crash")}
    good, bad = user.run("--junit", "run.xml", status=1, toolchains=toolchains)
    failures, cases = json.loads(tool(user, "python", "-c", READ_JUNIT, "run.xml"))
    assert (failures, cases[good["cell"]]) == (1, [])
    assert "<a> &" in cases[bad["cell"]][0]
    tool(user, "junitparser", "verify", "run.xml", status=1)
    user("compare", "out", "out", "--fail-on-regression", "--junit", "compare.xml")
    tool(user, "junitparser", "verify", "compare.xml")


def test_promtool_accepts_the_metrics(user, hardware, monkeypatch):
    toolchains = {'a "b" \\c é': {}, "bad": command("false {batch_size}")}
    matrix = user.matrix(toolchains=toolchains, batch_size=[2, 4])
    user("run", matrix, "--out", "run", "--prometheus", "run\n\udcff.prom", status=1)
    user("status", copy_released(user, monkeypatch, "accepted"), "--prometheus", "n.prom", status=1)
    hardware.put("sys/devices/system/edac/mc/mc0", ce_count=0, ue_count=2)
    user("node", "--health", "--prometheus", "health.prom", env=hardware.env, status=1)
    texts = [file.read_text() for file in user.folder.glob("*.prom")]
    assert [tool(user, "promtool", "check", "metrics", input=text) for text in texts] == [""] * 3
    for name in ("cell_rate_high", "node_verdict", "health_check_status"):
        assert f"\ncnnbench_{name}{{" in "".join(texts)
