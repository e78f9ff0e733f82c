"""Folders that `submit` once wrote, for `status` to read without a Slurm."""

import os
import shutil


def copy_released(user, monkeypatch, name):
    """Copies one to `out`. The acceptance test's one node fails, for too few cores."""
    squeue = user.write("slurm/squeue", "#!/bin/sh\n")
    monkeypatch.setenv("PATH", f"{squeue.parent}:{os.environ['PATH']}")
    return shutil.copytree(user.root / "tests/releases/1e99518" / name, user.folder / "out")


def give_cores(folder, cores):
    (folder / "nodes/n1-attempt1.json").write_text(f'{{"usable_cores": {cores}}}')
