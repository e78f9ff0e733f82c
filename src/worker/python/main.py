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
from typing import Any, cast

from job import Events, FullTrainer, Invalid, Job, Trainer, Unavailable
from provenance import (
    cpu_seconds,
    describe_process,
    onednn_announcement,
    seconds_by_thread,
    thread_affinities,
)
from target import Target, Totals
from tracing import watched_steps
from user_code import ModelFile, names_a_file

OUT_OF_MEMORY = ("out of memory", "resource_exhausted", "resourceexhausted", "allocate memory")
OUT_OF_SHARED_MEMORY = ("allocate shared memory", "out of shared memory")  # a DataLoader's


def check_request(engine: str, job: Job) -> None:
    task = job.settings["task"]
    if task not in ("benchmark", "verify", "probe", "trace"):
        raise Unavailable(f"the engine {engine} cannot do the task {task}")
    if job.user_model and engine != "pytorch":
        raise Unavailable(f"the engine {engine} cannot run a model that is written for PyTorch")
    if job.probe and engine != "pytorch":
        raise Unavailable(f"the engine {engine} has no probes")
    if job.user_model and job.watches:
        raise Unavailable("the user's own model has no graph to check its gradients against")
    if job.settings["data"] and engine != "pytorch":
        raise Unavailable(f"the {engine} runner has no input pipeline, so it cannot read `data`")
    if job.has_target and not (job.settings["data"] and job.training):
        raise Unavailable("a target needs `data`, and the mode training")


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
    module = f"{engine}_probes" if job.probe else f"{engine}_runner"
    trainer: Trainer = importlib.import_module(module).Runner(job, events)
    return trainer


def checkpoint() -> dict[str, Any]:
    return {
        "clock_seconds": time.monotonic(),
        "cpu_seconds": cpu_seconds(),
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


def benchmark(job: Job, trainer: Trainer, events: Events, target: Target | None) -> None:
    warm_up, wanted = job.settings["num_warmup_batches"], job.settings["num_batches"]
    done = Totals()

    def singly(name: str) -> Callable[[float, float], None]:
        return lambda seconds, loss: events.write(name, seconds=seconds, loss=loss)

    def take(report: Callable[[float, float], None], more: Callable[[int], bool]) -> bool:
        def tally(seconds: float, loss: float) -> None:
            done.steps += 1
            done.seconds += seconds
            report(seconds, loss)

        return take_steps(trainer, tally, more)

    if not take(singly("warmup_step"), lambda count: count < warm_up):
        return
    warm_up_seconds = done.seconds
    trainer.begin_timing()
    before, start = seconds_by_thread(), time.monotonic()
    events.write("timed_begin", **checkpoint())
    report, is_over = singly("step"), events.told_to_stop
    if job.settings["duration_seconds"] > 0:
        events.warn("no step was replayed, which only the native engine does")
        burn_in = BurnIn(job, events)
        report, is_over = burn_in.report, burn_in.is_over

    def more(count: int) -> bool:
        return bool(count < wanted) if wanted > 0 else count == 0 or not trainer.agree(is_over())

    if target is None:
        is_finite = take(report, more)
    else:
        is_finite = target.pursue(lambda steps: take(report, lambda count: count < steps), done)
    if is_finite:
        end = checkpoint()
        least = 0.1 * (end["clock_seconds"] - start)
        busy = sum(used - before.get(id, 0) > least for id, used in seconds_by_thread().items())
        in_effect = {**trainer.in_effect(), "busy_threads": busy}
        if job.settings["data"]:
            end["input"] = cast(FullTrainer, trainer).describe_input(done.seconds - warm_up_seconds)
        events.write("timed_end", **end, **trainer.finish(), in_effect=in_effect)
        trainer.close()


def run(engine: str, job: Job, events: Events) -> None:
    check_request(engine, job)
    with onednn_announcement(enabled=job.settings["task"] == "probe") as announced:
        trainer = start_trainer(engine, job, events)
        values = watched_steps(job, trainer) if job.watches else None
    about = {"name": engine, **trainer.describe(), **announced, **describe_process()}
    full = cast(FullTrainer, trainer)  # as `check_request` has made sure, where it is used
    target = Target(job, full, events) if job.has_target else None
    model: dict[str, Any] = {}
    if job.user_model:
        model["model"] = full.describe_model()
    elif not job.probe:
        model["graph_hash"] = job.graph_hash
    events.write("ready", **model, settings=job.settings, engine=about)
    if values is None:
        if job.settings["data"]:
            full.start_readers()
        benchmark(job, trainer, events, target)
    else:
        in_effect = trainer.in_effect()
        events.write("verified", loss=values[0], gradient_norms=values[1], in_effect=in_effect)
        trainer.close()


def status_of(error: BaseException) -> str:
    if isinstance(error, (Unavailable, ImportError)):
        return "unavailable"
    if isinstance(error, Invalid):
        return "failed"
    text = f"{type(error).__name__} {error}".lower()
    signs = OUT_OF_MEMORY + OUT_OF_SHARED_MEMORY
    if isinstance(error, MemoryError) or any(sign in text for sign in signs):
        return "out_of_memory"
    return "failed"


def reason_of(error: BaseException, user_model: str) -> str:
    if isinstance(error, (Unavailable, Invalid)):
        return str(error)[:1000]
    place = ModelFile(user_model).locate(error) if names_a_file(user_model) else ""
    return f"{place}{type(error).__name__}: " + " ".join(str(error).split())[:300]


def main() -> None:
    engine, job_file, event_file = sys.argv[1:]
    events, job = Events(Path(event_file)), None
    try:
        job = Job(Path(job_file))
        run(engine, job, events)
    except (Exception, SystemExit) as error:  # the user's code may call `sys.exit`
        reason = reason_of(error, job.user_model if job else "")
        events.write("error", status=status_of(error), reason=reason)
        raise


if __name__ == "__main__":
    main()
