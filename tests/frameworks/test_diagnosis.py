"""The audit on real PyTorch."""

import json
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("two_cores")
TRAIN = """
import sys, time, torch
net = torch.nn.Conv2d(64, 64, 3)
def batches():
    while True:
        sum(range(int(sys.argv[1])))
        yield images
images = torch.ones(8, 64, 64, 64)
end = time.monotonic() + 10
for batch in batches():
    net(batch).sum().backward()
    if time.monotonic() > end:
        break
"""


@pytest.fixture
def diagnose(user, envs):
    user.write("train.py", TRAIN)

    def run(before="", launcher="", generator_work=0):
        script = f"{launcher} {envs}/torch/bin/python train.py {generator_work}"
        audit = f"{user.program} audit --json audit.json -- {script}"
        subprocess.run(["bash", "-ec", f"{before}\n{audit}"], cwd=user.folder, check=True)
        findings = json.loads((user.folder / "audit.json").read_text())["findings"]
        return [finding for finding in findings if finding["code"] != "contention"]

    return run


def test_a_slow_generator_is_serial(diagnose):
    assert diagnose(generator_work=50_000_000)[0]["code"] == "serial"


def test_the_fix_cures_a_thread_limit(diagnose):
    finding = diagnose("export OMP_NUM_THREADS=1")[0]
    assert finding["code"] == "thread_limit"
    assert diagnose("export OMP_NUM_THREADS=1\n" + finding["fix"]) == []


def test_the_fix_cures_mpiruns_binding(diagnose):
    launcher = "mpirun --allow-run-as-root -n 1"
    finding = diagnose(launcher=launcher)[0]
    assert finding["code"] == "affinity"
    assert diagnose(finding["fix"], launcher) == []


def test_a_module_that_limits_threads_is_named(user, toolchains):
    user.write("train.py", TRAIN)
    user.write("modules/Site/1.lua", 'setenv("OMP_NUM_THREADS", "1")')
    matrix = user.matrix(
        toolchains={"plain": {"modules": "PyTorch/2"}, "site": {"modules": ["PyTorch/2", "Site/1"]}}
    )
    verdict = user(
        "audit", "--matrix", matrix, "--", "python", "train.py", "0"
    ).stdout.splitlines()[-1]
    assert all(
        words in verdict for words in ("the build is at fault", "Site/1", "OMP_NUM_THREADS=1")
    )
