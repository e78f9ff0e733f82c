"""Leaves the tensors of each step for `cnnbench verify` (docs/architecture.md)."""

from __future__ import annotations

import ctypes
import json
import math
import zlib

from job import Job, Step, Trainer
from network import Array


def bytes_of(array: Array) -> bytes:
    if hasattr(array, "tobytes"):
        return bytes(array.tobytes())
    packed = array.contiguous()
    return ctypes.string_at(packed.data_ptr(), 4 * packed.numel())


def norms_of(job: Job, step: Step) -> list[float]:
    gradients = (step.gradients[name] for name, _ in job.network.parameters())
    return [math.sqrt(float((gradient * gradient).sum())) for gradient in gradients]


def write_step(job: Job, number: int, step: Step) -> None:
    names = [name for name, _ in job.network.parameters()]
    for share in step.shares:
        first = share.rank * job.batch_size
        folder = job.path.with_name(f"step-{number}") / f"image-{first}"
        folder.mkdir(parents=True)
        tensors = {f"y{node}": value for node, value in share.outputs.items()}
        if share.rank == 0:
            tensors.update(share.weights)
            tensors.update({f"d{name}": value for name, value in step.gradients.items()})
        for name, value in tensors.items():
            (folder / name).write_bytes(bytes_of(value))
        summary = {
            "first_image": first,
            "images": job.batch_size,
            "loss": step.loss if math.isfinite(step.loss) else None,
            "checksums": [zlib.crc32(bytes_of(share.weights[name])) for name in names],
        }
        (folder / "summary.json").write_text(json.dumps(summary))


def watched_steps(job: Job, trainer: Trainer) -> tuple[float, list[float]]:
    """Returns the loss and the gradients' norms of the first."""
    traces = job.settings["task"] == "trace"
    for number in range(1, job.settings["num_batches"] + 1 if traces else 2):
        step = trainer.watched_step()
        if traces:
            write_step(job, number, step)
        if number == 1:
            first = step.loss, norms_of(job, step)
    return first
