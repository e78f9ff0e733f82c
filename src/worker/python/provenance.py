"""What a runner can observe of its own process."""

from __future__ import annotations

import contextlib
import ctypes
import multiprocessing
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LIBRARIES = re.compile(
    r"/\S*/lib(dnnl|mkl|openblas|blis|gomp|omp|iomp|tbb|jemalloc|tcmalloc|mimalloc|mpi|cudnn|cublas|nccl"
    r"|MIOpen|rocblas|hipblas|rccl|amdhip|ccl|sycl|ze_)[^/\s]*$",
    re.MULTILINE,
)
# An allow-list, since the rest of the environment may hold secrets.
VARIABLES = re.compile(
    r"(OMP|GOMP|KMP|ONEDNN|DNNL|MKL|MALLOC|NCCL|CUDNN)_\w+|NVIDIA_TF32_OVERRIDE"
    r"|(MIOPEN|PYTORCH|HIP|HSA|RCCL|ZE|CCL)_\w+"
    r"|LD_PRELOAD|LOADEDMODULES|CONDA_PREFIX|VIRTUAL_ENV"
    r"|(CUDA|ROCR)_VISIBLE_DEVICES|OPENBLAS_NUM_THREADS|ATEN_CPU_CAPABILITY|THP_MEM_ALLOC_ENABLE"
    r"|TF_ENABLE_ONEDNN_OPTS|TF_NUM_INT(RA|ER)OP_THREADS|XLA_FLAGS|APPTAINER_CONTAINER"
)
SECRET = re.compile(
    r"(token|secrets?|password|passwd|passphrase|credentials?|(api|access|secret)key"
    r"|_(key|pass|auth|authorization|pat|cookie|jwt|pwd))(_|$)",
    re.IGNORECASE,
)
INSTRUCTION_SETS = [
    ("AMX", "AMX"),
    ("AVX-512.*bfloat16", "AVX-512 bf16"),
    ("AVX-512", "AVX-512"),
    ("AVX2", "AVX2"),
    ("AVX", "AVX"),
    ("SSE4.1", "SSE4.1"),
]


def describe_process() -> dict[str, Any]:
    started_with = Path("/proc/self/environ").read_text(errors="replace").split("\0")
    pairs = (entry.partition("=") for entry in sorted(started_with))
    maps = Path("/proc/self/maps").read_text(errors="replace")
    about = {
        "program": sys.executable,
        "python": sys.version.split()[0],
        "libraries": sorted({match[0] for match in LIBRARIES.finditer(maps)}),
        "variables": {
            name: "(hidden)" if SECRET.search(name) else value
            for name, _, value in pairs
            if VARIABLES.fullmatch(name)
        },
    }
    packages = sorted(path.stem for path in Path(sys.prefix).glob("conda-meta/*.json"))
    return {**about, "conda_packages": packages} if packages else about


def thread_affinities() -> list[list[int]]:
    masks = set()
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError):
            masks.add(tuple(sorted(os.sched_getaffinity(int(thread)))))
    return [list(mask) for mask in sorted(masks)]


def seconds_by_thread(process: object = "self") -> dict[str, float]:
    seconds = {}
    for thread in Path(f"/proc/{process}/task").glob("*"):
        with contextlib.suppress(OSError):  # it has just ended
            seconds[thread.name] = int((thread / "schedstat").read_text().split()[0]) / 1e9
    return seconds


def cpu_seconds() -> float:
    """With a DataLoader's workers, since the native worker's clock counts its readers."""
    workers = multiprocessing.active_children()
    living = sum(sum(seconds_by_thread(worker.pid).values()) for worker in workers)
    times = os.times()
    return time.process_time() + living + times.children_user + times.children_system


@contextlib.contextmanager
def onednn_announcement(enabled: bool) -> Iterator[dict[str, str]]:
    """A framework's own oneDNN tells its version and instruction set only on standard output."""
    found: dict[str, str] = {}
    if not enabled:
        yield found
        return
    os.environ["ONEDNN_VERBOSE"] = os.environ["DNNL_VERBOSE"] = "1"
    with tempfile.TemporaryFile("w+", errors="replace") as copy:
        original = os.dup(1)
        os.dup2(copy.fileno(), 1)
        try:
            yield found
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(original, 1)
        copy.seek(0)
        text = copy.read()
    if version := re.search(r"oneDNN v([\d.]+)", text):
        found["onednn"] = version[1]
    if isa := re.search(r"cpu,isa:(.*)", text):
        names = (name for pattern, name in INSTRUCTION_SETS if re.search(pattern, isa[1]))
        found["instruction_set"] = next(names, isa[1])
