"""The probes of docs/probes.md through PyTorch, which is how they reach AMD's and Intel's GPUs."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import pytorch_gpus
import pytorch_ranks
import torch
import torch.distributed as dist
from job import Events, Invalid, Job, Trainer, Unavailable

LEAST_STEP_SECONDS = 0.02
Work = Callable[[], object]


class Runner(Trainer):
    def __init__(self, job: Job, events: Events) -> None:
        self.job, self.ranks = job, job.settings["ranks"]
        torch.set_num_threads(len(job.cpus))
        self.device = pytorch_gpus.choose(job) if job.on_gpu else torch.device("cpu")
        self.account: dict[str, Any] = {}
        self.seconds: list[float] = []  # of the timed steps
        probes = {
            "memory_bandwidth": self.stream,
            "gemm": self.multiply,
            "host_to_device": self.copy,
            "all_reduce": self.reduce,
        }
        if job.probe not in probes:
            raise Unavailable(f"the PyTorch runner has no probe {job.probe}")
        self.work, amount = probes[job.probe]()
        self.times = self.times_for_a_step(self.work)
        self.account["amount"] = amount * self.times

    def floats(self, standard_mb: int) -> int:
        size: int = self.job.settings.get("probe_mb", standard_mb) << 20
        self.account["bytes"] = size
        return size // 4

    def stream(self) -> tuple[Work, float]:
        count = self.floats(1024 if self.job.on_gpu else max(512, 32 * len(self.job.cpus)))
        a, b = (torch.ones(count, device=self.device) for _ in range(2))
        if self.job.on_gpu:
            b.uniform_()
            return lambda: a.copy_(b), 8 * count
        c = torch.ones(count)
        return lambda: torch.add(b, c, alpha=3, out=a), 12 * count

    def multiply(self) -> tuple[Work, float]:
        threads = len(self.job.cpus)
        on_cpu = 36 if threads <= 4 else 144 if threads <= 32 else 576
        grain = 256 if self.job.on_gpu else 192
        side = math.isqrt(self.floats(256 if self.job.on_gpu else on_cpu)) // grain * grain
        dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.job.precision)
        a, b, c = (
            torch.empty(side, side, dtype=dtype, device=self.device).uniform_(-1 / 8, 1 / 8)
            for _ in range(3)
        )
        self.account["bytes"] = a.element_size() * a.numel()
        return lambda: torch.mm(a, b.T, out=c), 2 * side**3

    def copy(self) -> tuple[Work, float]:
        count = self.floats(256)
        host, card = torch.rand(count).pin_memory(), torch.rand(count, device=self.device)
        target, source = (host, card) if self.job.settings.get("to_host") else (card, host)
        return lambda: target.copy_(source, non_blocking=True), 4 * count

    def reduce(self) -> tuple[Work, float]:
        """PyTorch sums in place, so the timed sums are of zeros, which cannot overflow."""
        self.vote = pytorch_ranks.join(self.job, self.job.settings["rank"], self.ranks)
        self.values = torch.zeros(self.floats(1024), device=self.device)
        self.account["all_reduce"] = []
        count = 2
        while count < len(self.values):
            work = self.summing(count)
            times = self.times_for_a_step(work)
            seconds = self.mean_seconds(work, times) / times
            self.account["all_reduce"].append({"bytes": 4 * count, "seconds": seconds})
            self.check_sums(count)
            count *= 2
        bus_share = 2 * (self.ranks - 1) / self.ranks
        return self.summing(len(self.values)), bus_share * 4 * len(self.values)

    def summing(self, count: int) -> Work:
        part = self.values[:count]
        return lambda: dist.all_reduce(part)

    def check_sums(self, count: int) -> None:
        period = torch.arange(251, dtype=torch.float32, device=self.device)
        pattern = period.repeat(count // 251 + 1)[:count]
        sums = self.values[:count].copy_(pattern).add_(1 + self.job.settings["rank"] % 7)
        dist.all_reduce(sums)
        pattern.mul_(self.ranks).add_(sum(1 + rank % 7 for rank in range(self.ranks)))
        if not torch.equal(sums, pattern):
            raise Invalid(f"an all-reduce of {4 * count} bytes gave a wrong sum")
        sums.zero_()
        self.wait()

    def wait(self) -> None:
        if self.job.on_gpu:
            pytorch_gpus.runtime().synchronize()

    def repeat(self, work: Work, times: int) -> float:
        start = time.perf_counter()
        for _ in range(times):
            work()
        self.wait()
        return time.perf_counter() - start

    def mean_seconds(self, work: Work, times: int) -> float:
        """Over the ranks, which start together."""
        if self.ranks == 1:
            return self.repeat(work, times)
        self.repeat(self.summing(2), 1)
        seconds = torch.tensor(self.repeat(work, times) / self.ranks, device=self.device)
        dist.all_reduce(seconds)
        return float(seconds)

    def times_for_a_step(self, work: Work) -> int:
        once = min(self.mean_seconds(work, 1) for _ in range(2))
        return min(1000, math.ceil(LEAST_STEP_SECONDS / once))

    def describe(self) -> dict[str, Any]:
        card = pytorch_gpus.describe(self.device) if self.job.on_gpu else {}
        return {"version": torch.__version__, **card}

    def start_step(self) -> Callable[[], float]:
        self.seconds.append(self.repeat(self.work, self.times))
        return lambda: 0

    def begin_timing(self) -> None:
        self.seconds.clear()

    def in_effect(self) -> dict[str, Any]:
        return {"intra_threads": torch.get_num_threads()}

    def finish(self) -> dict[str, Any]:
        if self.ranks > 1:
            self.check_sums(len(self.values))
            seconds = sum(self.seconds) / len(self.seconds) / self.times
            self.account["all_reduce"].append({"bytes": self.account["bytes"], "seconds": seconds})
        return {"probe": self.account}

    def agree(self, stop: bool) -> bool:
        return self.vote.agree(stop) if self.ranks > 1 else stop

    def close(self) -> None:
        if self.ranks > 1:
            dist.barrier()
            dist.destroy_process_group()
