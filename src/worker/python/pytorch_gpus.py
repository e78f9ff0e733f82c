"""All that differs between PyTorch's builds for NVIDIA, AMD and Intel."""

from __future__ import annotations

from typing import Any

import torch
from job import Job


def kind() -> str:
    """A build for ROCm calls AMD's cards `cuda` too."""
    return "xpu" if getattr(torch.version, "xpu", None) else "cuda"


def runtime() -> Any:
    return getattr(torch, kind())


def collectives() -> str:
    """On AMD's cards `nccl` is RCCL."""
    return "xccl" if kind() == "xpu" else "nccl"


def choose(job: Job) -> torch.device:
    gpus = job.gpus_among(list(range(runtime().device_count())), "PyTorch")
    runtime().set_device(gpus[job.settings["rank"] % len(gpus)])
    torch.backends.cudnn.benchmark = not job.settings["deterministic"]
    torch.backends.cudnn.allow_tf32 = job.precision == "tf32"
    torch.backends.cuda.matmul.allow_tf32 = job.precision == "tf32"
    return torch.device(kind(), runtime().current_device())


def describe(device: torch.device) -> dict[str, Any]:
    card = runtime().get_device_properties(device.index)
    if kind() == "xpu":
        return {
            "device_name": card.name,
            "compute_units": card.max_compute_units,
            "xpu": torch.version.xpu,
            "gpu_driver": card.driver_version,
        }
    if torch.version.hip:
        return {
            "device_name": card.name,
            "compute_units": card.multi_processor_count,
            "architecture": card.gcnArchName,
            "hip": torch.version.hip,
            "miopen": torch.backends.cudnn.version(),
        }
    uuid = getattr(card, "uuid", None)  # since PyTorch 2.5
    return {
        "device_name": card.name,
        "cudnn": torch.backends.cudnn.version(),
        "gpus": [{"uuid": f"GPU-{uuid}" if uuid else ""}],
    }
