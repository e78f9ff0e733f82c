import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hardware import Hardware

pytest.register_assert_rewrite("planted")
ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CNNBENCH_BUILD", ROOT / "build"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """CTest gives these the machine to themselves, and any other test one core."""
    for item in items:
        if "two_cores" in item.fixturenames:
            item.add_marker("two_cores")


def pytest_sessionfinish(session, exitstatus):
    # All of a file's tests may be of the other kind.
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.option.markexpr:
        session.exitstatus = pytest.ExitCode.OK


class User:
    """Runs cnnbench in a folder of its own, and reads what it writes."""

    root = ROOT
    build = BUILD
    program = BUILD / "bin/cnnbench"
    worker = BUILD / "bin/cnnbench-worker"
    cores = len(os.sched_getaffinity(0))

    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, env=None, prefix=()):
        return subprocess.Popen(
            [*prefix, self.program, *map(str, words)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def __call__(self, *words, status=0, **options):
        process = self.start(*words, **options)
        out, err = process.communicate()
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(words, status, out, err)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def has_bf16(self):
        flags = Path("/proc/cpuinfo").read_text()
        return "avx512_bf16" in flags and "ONEDNN_MAX_CPU_ISA" not in os.environ

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return path

    def matrix(self, **keys):
        small = {"models": "lenet", "batch_size": 4, "num_batches": 3, "num_warmup_batches": 1}
        return self.write("matrix.yaml", json.dumps({**small, "devices": "cpu", **keys}))

    def run(self, *words, status=0, env=None, **keys):
        """Runs a small matrix with these keys, and returns the rows of results.csv."""
        self.last = self("run", self.matrix(**keys), "--out", "out", *words, status=status, env=env)
        return self.rows()

    def rows(self, name="out/results.csv"):
        with open(self.folder / name, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file, strict=True))

    def result(self, row):
        return json.loads((self.folder / "out/cells" / row["cell"] / "result.json").read_text())

    @staticmethod
    def wait_until(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.02)

    def processes(self):
        """The ids of living processes that work in this user's folder."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if (entry / "cwd").readlink().is_relative_to(self.folder):
                    found.append(int(entry.name))
            except OSError:
                continue
        return found


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture
def hardware(user):
    return Hardware(user)


@pytest.fixture
def two_cores(user):
    if user.json("node")["usable_cores"] < 2:
        pytest.skip("needs two cores")


@pytest.fixture
def two_ranks(user, two_cores):
    if not (BUILD / "bin/cnnbench-worker-mpi").exists():
        pytest.skip("this build has no MPI")
    return {"device": "cpu", "cores": 2, "ranks_per_node": 2}


@pytest.fixture
def cpu_for_fault(request, fault):
    return request.getfixturevalue("two_ranks") if fault == "rank" else "cpu"


@pytest.fixture
def gpus(user):
    """The variables that put the stand-in for CUDA in place of two GPUs."""
    folder = user.build / "stand-in"
    return {
        "LD_PRELOAD": str(folder / "libstand-in.so"),
        "LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "CUDA_VISIBLE_DEVICES": "0,1",
        "STAND_IN_MEMORY_MB": "2048",
        "TMPDIR": str(user.folder),
    }


@pytest.fixture
def old_worker(user):
    """Refuses to trace, as the first release's does, so `verify` checks only the sizes."""
    refusal = json.dumps({"event": "error", "status": "failed", "reason": 'unknown task "trace"'})
    script = f"""#!/bin/bash
grep -q '"task":"trace"' "$1" && echo '{refusal}' >> "$2" && exit 1
exec {user.worker} "$@"
"""
    return {"worker": str(user.write("old-worker", script))}


@pytest.fixture
def scripted(user):
    """Makes toolchains whose runner reports what the keywords say; see scripted_runner.py."""
    runner = ROOT / "tests/scripted_runner.py"
    python = user.write("scripted/python3", f'#!/bin/sh\nexec {sys.executable} -SB {runner} "$@"\n')

    def toolchain(**script):
        variables = {"PATH": f"{python.parent}:$PATH", "SCRIPT": json.dumps(script)}
        return {"engine": "pytorch", "env": variables}

    return toolchain


@pytest.fixture
def field():
    """Public sample files, which only developers have."""
    folder = Path(os.environ.get("CNNBENCH_SAMPLES", ROOT.parent / "shared/field"))
    if not folder.is_dir():
        pytest.skip("the public samples are absent")
    return folder
