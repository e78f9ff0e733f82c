"""Joins the processes of a PyTorch cell."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import time

import torch.distributed as dist
from job import Job

HELPER_RANK = "CNNBENCH_HELPER_RANK"


def find_rank(job: Job) -> tuple[int, int]:
    """This process's rank and their number. Without a launcher, rank 0 starts one for each GPU."""
    if job.settings["ranks"] > 1 or len(job.settings["gpus"]) < 2:
        return job.settings["rank"], job.settings["ranks"]
    ranks = len(job.settings["gpus"])
    if HELPER_RANK not in os.environ:
        job.path.with_name("rendezvous").unlink(missing_ok=True)
        for rank in range(1, ranks):
            command = [sys.executable, "-B", *sys.argv[:-1], f"{sys.argv[-1]}.{rank}"]
            subprocess.Popen(command, env={**os.environ, HELPER_RANK: str(rank)})
    return int(os.environ.get(HELPER_RANK, "0")), ranks


def join(job: Job, rank: int, ranks: int) -> None:
    """Rank 0 leaves its address in a file. A file store would need locks, which NFS may lack."""
    folder = job.path.parent.parent if job.settings["ranks"] > 1 else job.path.parent
    address = folder / "rendezvous"
    if rank == 0:
        store = dist.TCPStore(socket.gethostname(), 0, ranks, True, wait_for_workers=False)
        draft = address.with_suffix(".partial")
        draft.write_text(f"{socket.gethostname()} {store.port}")
        draft.rename(address)
    else:
        while address.name not in os.listdir(folder):
            time.sleep(0.1)
        host, port = address.read_text().split()
        store = dist.TCPStore(host, int(port), ranks, False)
    dist.init_process_group(
        "nccl" if job.on_gpu else "gloo", store=store, rank=rank, world_size=ranks
    )
