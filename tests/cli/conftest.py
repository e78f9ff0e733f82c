import pytest


@pytest.fixture
def without_slurm(user, monkeypatch):
    """Slurm's commands fail as if they were absent, even where the tests run on a cluster."""
    for tool in ("sacctmgr", "sbatch", "scontrol", "sinfo", "squeue"):
        user.write(f"slurm/{tool}", "#!/bin/sh\nexit 127\n")
    monkeypatch.setenv("PATH", str(user.folder / "slurm"), prepend=":")
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
