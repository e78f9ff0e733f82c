"""The audit on real PyTorch."""

import json
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("two_cores")
TRAIN = """
import sys, time, torch
net = torch.nn.Conv2d(64, 64, 3)
class Images(torch.utils.data.IterableDataset):
    def __iter__(self):
        while True:
            ready = time.monotonic() + float(sys.argv[1])
            while time.monotonic() < ready:
                pass
            yield images
images = torch.ones(8, 64, 64, 64)
data, DataLoader = Images(), torch.utils.data.DataLoader
open("started", "w").close()
end = time.monotonic() + 4
for batch in eval(sys.argv[2]):
    net(batch.reshape(images.shape)).sum().backward()
    if time.monotonic() > end:
        break
"""


@pytest.fixture
def diagnose(user, envs):
    user.write("train.py", TRAIN)

    def run(before="", launcher="", generator_seconds=0, loader="data"):
        """Audits the training alone, since importing PyTorch is serial."""
        script = f"{launcher} {envs}/torch/bin/python train.py {generator_seconds} '{loader}' &"
        wait = "until [ -e started ]; do sleep 0.1; kill -0 $!; done; rm started"
        audit = f"{user.program} audit --json audit.json --pid $! --seconds 3; wait $!"
        lines = "\n".join([before, script, wait, audit])
        subprocess.run(["bash", "-ec", lines], cwd=user.folder, check=True)
        findings = json.loads((user.folder / "audit.json").read_text())["findings"]
        return [finding for finding in findings if finding["code"] != "contention"]

    return run


def test_the_fix_cures_a_slow_generator(diagnose):
    # Well above the 0.2 s for which OpenMP's idle threads spin, and so look busy.
    finding = diagnose(generator_seconds=1)[0]
    assert finding["code"] == "serial"
    loader = finding["fix"][finding["fix"].index("DataLoader(") :]
    after = diagnose(generator_seconds=1, loader=loader)
    assert "serial" not in [finding["code"] for finding in after]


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
        "audit", "--matrix", matrix, "--", "python", "train.py", "0", "data"
    ).stdout.splitlines()[-1]
    assert all(
        words in verdict for words in ("the build is at fault", "Site/1", "OMP_NUM_THREADS=1")
    )
