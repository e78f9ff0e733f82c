"""Runs one cell in a framework: main.py ENGINE JOB.json EVENTS.jsonl (docs/architecture.md)."""

from __future__ import annotations

import importlib
import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from job import Events, Job, Trainer, Unavailable
from provenance import describe_process, onednn_announcement, seconds_by_thread, thread_affinities
from tracing import watched_steps

OUT_OF_MEMORY = ("out of memory", "resource_exhausted", "resourceexhausted", "allocate memory")


def start_trainer(engine: str, job: Job, events: Events) -> Trainer:
    # Frameworks size their thread pools from the mask when they are imported.
    if job.settings["pinned"]:
        os.sched_setaffinity(0, job.cpus)
    if not job.on_gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["HIP_VISIBLE_DEVICES"] = "-1"
        if job.precision == "tf32":
            raise Unavailable("only GPUs compute in tf32")
        if job.precision != "fp32" and f"_{job.precision}" not in Path("/proc/cpuinfo").read_text():
            events.warn(f"this CPU has no {job.precision} arithmetic, so the framework emulates it")
    if job.settings["deterministic"] and job.on_gpu:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        if engine == "jax":
            flags = os.environ.get("XLA_FLAGS", "")
            os.environ["XLA_FLAGS"] = f"{flags} --xla_gpu_deterministic_ops=true"
    trainer: Trainer = importlib.import_module(f"{engine}_runner").Runner(job, events)
    return trainer


def checkpoint() -> dict[str, Any]:
    return {
        "clock_seconds": time.monotonic(),
        "cpu_seconds": time.process_time(),
        "affinity": thread_affinities(),
    }


def take_steps(
    trainer: Trainer, report: Callable[[float, float], None], more: Callable[[int], bool]
) -> bool:
    """Steps while `more` is true of the count so far. Returns whether every loss was finite.

    A framework needs milliseconds to launch a step on a GPU, and its users let that overlap the
    step before. So the next step starts before this one's loss is awaited.
    """
    pending: deque[Callable[[], float]] = deque()
    started, start = 0, time.perf_counter()
    going = True
    while True:
        while len(pending) <= trainer.steps_ahead and (going := going and more(started)):
            if not pending:
                start = time.perf_counter()
            pending.append(trainer.start_step())
            started += 1
        if not pending:
            return True
        loss = pending.popleft()()
        end = time.perf_counter()
        report(end - start, loss)
        start = end
        if not math.isfinite(loss):
            return False


class BurnIn:
    """Reports the means of groups of steps, as the native worker's `StepGroups` does."""

    def __init__(self, job: Job, events: Events) -> None:
        self.events = events
        self.duration: float = job.settings["duration_seconds"]
        self.group_seconds = min(self.duration / 1000, 10, job.settings["patience_seconds"] / 4)
        self.start = time.monotonic()
        self.size = self.count = 0
        self.seconds = 0.0

    def is_over(self) -> bool:
        return time.monotonic() - self.start >= self.duration

    def report(self, seconds: float, loss: float) -> None:
        self.count += 1
        self.seconds += seconds
        elapsed = time.monotonic() - self.start
        if self.size == 0 and elapsed >= self.group_seconds:
            self.size = self.count
        if self.count == self.size or not math.isfinite(loss):
            mean = self.seconds / self.count
            self.events.write("step", seconds=mean, loss=loss, count=self.count, elapsed=elapsed)
            self.count, self.seconds = 0, 0.0


def benchmark(job: Job, trainer: Trainer, events: Events) -> None:
    warm_up, wanted = job.settings["num_warmup_batches"], job.settings["num_batches"]

    def singly(name: str) -> Callable[[float, float], None]:
        return lambda seconds, loss: events.write(name, seconds=seconds, loss=loss)

    if not take_steps(trainer, singly("warmup_step"), lambda count: count < warm_up):
        return
    before, start = seconds_by_thread(), time.monotonic()
    events.write("timed_begin", **checkpoint())
    report, is_over = singly("step"), events.told_to_stop
    if job.settings["duration_seconds"] > 0:
        events.warn("no step was replayed, which only the native engine does")
        burn_in = BurnIn(job, events)
        report, is_over = burn_in.report, burn_in.is_over

    def more(count: int) -> bool:
        return bool(count < wanted) if wanted > 0 else count == 0 or not trainer.agree(is_over())

    if take_steps(trainer, report, more):
        end = checkpoint()
        least = 0.1 * (end["clock_seconds"] - start)
        busy = sum(used - before.get(id, 0) > least for id, used in seconds_by_thread().items())
        in_effect = {**trainer.in_effect(), "busy_threads": busy}
        events.write("timed_end", **end, **trainer.finish(), in_effect=in_effect)
        trainer.close()


def run(engine: str, job: Job, events: Events) -> None:
    task = job.settings["task"]
    if task not in ("benchmark", "verify", "probe", "trace"):
        raise Unavailable(f"the engine {engine} cannot do the task {task}")
    with onednn_announcement(enabled=task == "probe") as announced:
        trainer = start_trainer(engine, job, events)
        values = watched_steps(job, trainer) if job.watches else None
    about = {"name": engine, **trainer.describe(), **announced, **describe_process()}
    events.write("ready", graph_hash=job.graph_hash, settings=job.settings, engine=about)
    if values is None:
        benchmark(job, trainer, events)
    else:
        in_effect = trainer.in_effect()
        events.write("verified", loss=values[0], gradient_norms=values[1], in_effect=in_effect)
        trainer.close()


def status_of(error: Exception) -> str:
    if isinstance(error, (Unavailable, ImportError)):
        return "unavailable"
    text = f"{type(error).__name__} {error}".lower()
    if isinstance(error, MemoryError) or any(sign in text for sign in OUT_OF_MEMORY):
        return "out_of_memory"
    return "failed"


def main() -> None:
    engine, job_file, event_file = sys.argv[1:]
    events = Events(Path(event_file))
    try:
        run(engine, Job(Path(job_file)), events)
    except Exception as error:
        kind = "" if isinstance(error, Unavailable) else f"{type(error).__name__}: "
        events.write(
            "error", status=status_of(error), reason=kind + " ".join(str(error).split())[:300]
        )
        raise


if __name__ == "__main__":
    main()
