import os
from pathlib import Path

import pytest


@pytest.fixture
def envs():
    return Path(os.environ["CNNBENCH_ENVS"])


@pytest.fixture
def toolchains(user, envs, monkeypatch):
    """One framework by each way of setting one up."""
    user.write("modules/PyTorch/2.lua", f'prepend_path("PATH", "{envs}/torch/bin")')
    monkeypatch.setenv("MODULEPATH", str(user.folder / "modules"))
    return {
        "pytorch": {"engine": "pytorch", "modules": ["PyTorch/2"]},
        "tensorflow": {"engine": "tensorflow", "conda": str(envs / "tf")},
        "jax": {"engine": "jax", "venv": "$CNNBENCH_ENVS/jax"},
    }
