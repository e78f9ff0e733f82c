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
from provenance import describe_process, onednn_announcement, thread_affinities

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
    trainer: Trainer = importlib.import_module(f"{engine}_runner").Runner(job, events)
    return trainer


def checkpoint() -> dict[str, Any]:
    return {
        "clock_seconds": time.monotonic(),
        "cpu_seconds": time.process_time(),
        "affinity": thread_affinities(),
    }


def take_steps(trainer: Trainer, events: Events, name: str, more: Callable[[int], bool]) -> bool:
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
        events.write(name, seconds=end - start, loss=loss)
        start = end
        if not math.isfinite(loss):
            return False


def benchmark(job: Job, trainer: Trainer, events: Events) -> None:
    warm_up, wanted = job.settings["num_warmup_batches"], job.settings["num_batches"]

    def more(count: int) -> bool:
        if wanted > 0:
            return bool(count < wanted)
        return count == 0 or not trainer.agree(events.told_to_stop())

    if not take_steps(trainer, events, "warmup_step", lambda count: count < warm_up):
        return
    events.write("timed_begin", **checkpoint())
    if take_steps(trainer, events, "step", more):
        events.write("timed_end", **checkpoint(), **trainer.finish())


def run(engine: str, job: Job, events: Events) -> None:
    task = job.settings["task"]
    if task not in ("benchmark", "verify", "probe"):
        raise Unavailable(f"the engine {engine} cannot do the task {task}")
    with onednn_announcement(enabled=task == "probe") as announced:
        trainer = start_trainer(engine, job, events)
        values = None if task == "benchmark" else trainer.reference_step()
    about = {"name": engine, **trainer.describe(), **announced, **describe_process()}
    events.write("ready", graph_hash=job.graph_hash, settings=job.settings, engine=about)
    if values is None:
        benchmark(job, trainer, events)
    else:
        events.write("verified", loss=values[0], gradient_norms=values[1])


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
