"""Joins the processes of a PyTorch cell."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Callable

import pytorch_gpus
import torch.distributed as dist
from job import Job
from torch import Tensor


class StopVote:
    """Rank 0's word on when to stop. It is given about twice a second, and through the store.

    A collective in every step would hold each rank's host to the slowest GPU.
    """

    def __init__(self, store: dist.Store, rank: int) -> None:
        self.store, self.rank = store, rank
        self.steps = self.due = 0
        self.start = 0.0

    def agree(self, stop: bool) -> bool:
        """Every rank asks once before each step."""
        self.steps += 1
        if self.steps < self.due:
            return False
        self.start = self.start or time.monotonic()
        key = f"steps after {self.steps}"
        if self.rank == 0:
            in_half_a_second = int(0.5 * self.steps / max(0.5, time.monotonic() - self.start))
            self.store.set(key, str(0 if stop else max(1, in_half_a_second)))
        self.due = self.steps + int(self.store.get(key))
        return self.due == self.steps


def add_up(values: Tensor, meanwhile: Callable[[], None]) -> None:
    """Over the ranks, some of which may come much later."""
    work = dist.all_reduce(values, async_op=True)
    while not work.is_completed():
        meanwhile()
        time.sleep(0.01)
    work.wait()


def join(job: Job, rank: int, ranks: int) -> StopVote:
    """Rank 0 leaves its address in a file. A file store would need locks, which NFS may lack."""
    folder = job.path.parent.parent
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
        pytorch_gpus.collectives() if job.on_gpu else "gloo",
        store=store,
        rank=rank,
        world_size=ranks,
    )
    return StopVote(store, rank)
