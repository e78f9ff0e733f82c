import os

import pytest


@pytest.fixture
def gpus(user):
    folder = user.build / "stand-in"
    return {
        "LD_PRELOAD": str(folder / "libstand-in.so"),
        "LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "CUDA_VISIBLE_DEVICES": "0,1",
        "STAND_IN_MEMORY_MB": "2048",
        "TMPDIR": str(user.folder),
    }
