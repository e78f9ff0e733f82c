from __future__ import annotations

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import pytorch_gpus
import pytorch_ranks
import torch
import torch.distributed as dist
from job import Events, FullTrainer, Invalid, Job, Share, Step, Unavailable
from pytorch_data import Feed
from pytorch_model import named_in_graph_order, outputs_in_graph_order
from pytorch_optimizer import make_optimizer
from pytorch_problem import Batch, GraphProblem, Problem, logits_of
from torch import Tensor
from user_model import UserProblem


def compiler_instruction_set() -> str:
    """Of torch.compile's CPU code. When its trial library does not load, it silently uses none."""
    try:
        from torch._inductor.cpu_vec_isa import pick_vec_isa
    except ImportError:  # before PyTorch 2.5
        return "unknown"
    chosen = pick_vec_isa()
    return str(chosen) if chosen else "scalar"


class Runner(FullTrainer):
    def __init__(self, job: Job, events: Events) -> None:
        self.job = job
        self.rank, self.ranks = job.settings["rank"], job.settings["ranks"]
        self.device = self.choose_device(events)
        # Readers work between steps too, and with a step ahead that time counts.
        self.steps_ahead = int(job.on_gpu or job.reads_only)
        self.feed = Feed(job, events) if job.settings["data"] else None
        self.problem: Problem
        if job.user_model:
            self.problem = UserProblem(job, events, self.device, self.autocast)
        else:
            torch.manual_seed(job.settings["seed"] + self.rank)
            self.problem = GraphProblem(job, self.device)
        if self.feed is not None:
            self.feed.serve(self.problem.classifier, self.problem.layout)
        self.model, self.batch = self.problem.whole.model, self.problem.batch
        self.forward = self.problem.whole
        if self.ranks > 1:
            if job.settings["variable_update"] == "parameter_server":
                raise Unavailable("the PyTorch runner only has variable_update: replicated")
            self.vote = pytorch_ranks.join(job, self.rank, self.ranks)
        if self.ranks > 1 and job.training:
            self.forward = torch.nn.parallel.DistributedDataParallel(
                self.forward,
                broadcast_buffers=False,
                gradient_as_bucket_view=True,
                find_unused_parameters=self.problem.leaves_parameters_unused,
            )
        if job.settings["compile"]:
            # CUDA graphs, as the native engine has
            graphs = self.device.type == "cuda" and self.ranks == 1
            self.forward = torch.compile(self.forward, mode="reduce-overhead" if graphs else None)
        self.optimizer = make_optimizer(job.settings, list(self.problem.whole.parameters()))
        # From its usual start the scaler skips its first steps, which a check could not follow.
        start = {"init_scale": job.loss_scale} if job.watches else {}
        scales = job.precision == "fp16"
        self.scaler = torch.amp.GradScaler(self.device.type, **start) if scales else None
        self.gradients: dict[str, Tensor] = {}
        self.schedule: Callable[[int], float] | None = None
        self.steps = 0
        self.last_end: Any = None  # of a step on a GPU, as an event

    def choose_device(self, events: Events) -> torch.device:
        job = self.job
        if job.settings["pinned"]:
            torch.set_num_threads(len(job.settings["pools"][0]))
            torch.set_num_interop_threads(len(job.settings["pools"]))
        if len(job.settings["pools"]) > 1:
            events.warn("PyTorch runs one operation at a time, whatever inter_threads says")
        if job.settings["deterministic"]:
            torch.use_deterministic_algorithms(True)
            if hasattr(
                torch.utils, "deterministic"
            ):  # a debugging aid, which would add to the cost
                torch.utils.deterministic.fill_uninitialized_memory = False
        if not job.on_gpu:
            if job.settings["compile"] and compiler_instruction_set() == "scalar":
                events.warn(
                    "torch.compile is making scalar code, which can be several times slower; "
                    "with conda-forge's build, add its libsleef.so to LD_PRELOAD"
                )
            return torch.device("cpu")
        return pytorch_gpus.choose(job)

    def describe(self) -> dict[str, Any]:
        built = torch.__config__.show()
        about = {
            "version": torch.__version__,
            "compiled": self.job.settings["compile"],
            "layout": "NHWC" if self.problem.layout == torch.channels_last else "NCHW",
            "build": ", ".join(
                re.findall(r"(?:GCC|clang) [\d.]+|BLAS_INFO=\w+|-m(?:arch|avx)\S*", built)
            ),
            "fused_optimizer": bool(self.optimizer.defaults.get("fused")),
            "deterministic": torch.are_deterministic_algorithms_enabled(),
            "threads": [torch.get_num_threads(), torch.get_num_interop_threads()],
            **self.problem.describe(),
        }
        if self.job.on_gpu:
            about.update(pytorch_gpus.describe(self.device))
        elif self.job.settings["compile"]:
            about["compiled_for"] = compiler_instruction_set()
        return about

    def describe_model(self) -> dict[str, Any]:
        return self.problem.describe_model()

    def in_effect(self) -> dict[str, Any]:
        found = {
            "devices": dist.get_world_size() if self.ranks > 1 else 1,
            "intra_threads": torch.get_num_threads(),
            "inter_threads": torch.get_num_interop_threads(),
            **(self.feed.in_effect() if self.feed is not None else {}),
        }
        if self.job.reads_only:
            return {"batch_size": len(self.batch[0]), **found}
        tf32 = torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32
        mode = "training" if self.model.training else "forward"
        return {**self.problem.in_effect(self.batch, tf32), "mode": mode, **found}

    def autocast(self) -> AbstractContextManager[Any]:
        half = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.job.precision)
        cast: AbstractContextManager[Any]
        cast = torch.autocast(self.device.type, half, enabled=half is not None)
        return cast

    def start_step(self) -> Callable[[], float]:
        if self.feed is None:
            return self.start_computing()
        feed = self.feed

        def only_read() -> float:
            self.batch = feed.take()
            return 0

        if self.job.reads_only:
            return only_read
        start = time.perf_counter()
        batch = feed.take()
        waited = time.perf_counter() - start
        before, resumed = self.last_end, self.mark_time()
        self.batch = self.on_device(batch)
        await_loss = self.start_computing()
        self.last_end = self.mark_time()

        def finish_step() -> float:
            loss = await_loss()
            # While the host waits, a GPU may still have the step before to work on.
            idle = waited if before is None else before.elapsed_time(resumed) / 1000
            feed.waiting_seconds += min(waited, idle)
            return loss

        return finish_step

    def mark_time(self) -> Any:
        if not self.job.on_gpu:
            return None
        gpu = pytorch_gpus.runtime()
        return gpu.current_stream().record_event(gpu.Event(enable_timing=True))

    def on_device(self, batch: Batch) -> Batch:
        images, labels = (part.to(self.device, non_blocking=True) for part in batch)
        return images, labels

    def start_computing(self) -> Callable[[], float]:
        self.steps += 1
        if self.schedule is not None:
            (group,) = self.optimizer.param_groups
            group["lr"] = self.job.settings["learning_rate"] * self.schedule(self.steps)
        self.optimizer.zero_grad()
        with torch.set_grad_enabled(self.job.training), self.autocast():
            loss = self.forward(*self.batch)
        if self.job.training and self.scaler is not None:
            self.scaler.scale(loss).backward()
            self.keep_gradients()
            self.scaler.step(self.optimizer)
            self.scaler.update()
        elif self.job.training:
            loss.backward()
            self.keep_gradients()
            self.optimizer.step()
        mean = loss.detach().to("cpu", non_blocking=True)  # the driver averages over the ranks
        if not self.job.on_gpu:
            return lambda: float(mean)
        copied = pytorch_gpus.runtime().current_stream().record_event()
        return lambda: copied.synchronize() or float(mean)

    def start_readers(self) -> None:
        assert self.feed is not None
        self.feed.start()

    def begin_timing(self) -> None:
        if self.feed is not None:
            self.feed.begin_timing()

    def describe_input(self, timed_seconds: float) -> dict[str, Any]:
        assert self.feed is not None
        return self.feed.account(timed_seconds)

    def count_samples(self) -> int:
        assert self.feed is not None
        return self.feed.dataset.training.count_samples()

    def follow(self, schedule: Callable[[int], float]) -> None:
        self.schedule = schedule

    def evaluate(self, show_life: Callable[[], None]) -> float:
        """Neither compiled nor wrapped for ranks, whose batches differ in size and number."""
        assert self.feed is not None
        sums = torch.zeros(2, dtype=torch.int64, device=self.device)
        with self.problem.evaluating() as model, self.autocast():
            for images, labels in map(self.on_device, self.feed.validation_batches()):
                logits = logits_of(model(images))
                sums[0] += ((logits.argmax(1) == labels) & logits.isfinite().all(1)).sum()
                sums[1] += len(labels)
                show_life()
        if self.ranks > 1:
            pytorch_ranks.add_up(sums, show_life)
        right, count = map(int, sums.tolist())
        if count == 0:
            raise Invalid("the validation split has no image that can be read")
        return right / count

    def agree(self, stop: bool) -> bool:
        return self.vote.agree(stop) if self.ranks > 1 else stop

    def keep_gradients(self) -> None:
        if self.job.watches:
            scale = self.scaler.get_scale() if self.scaler is not None else 1
            gradients = {name: p.grad / scale for name, p in self.model.named_parameters()}
            self.gradients = named_in_graph_order(self.model, gradients)

    def watched_step(self) -> Step:
        loss = torch.tensor(self.start_step()() / self.ranks, device=self.device)
        if self.ranks > 1:
            dist.all_reduce(loss)
        outputs = outputs_in_graph_order(self.model)
        weights = named_in_graph_order(self.model, dict(self.model.named_parameters()))
        return Step(float(loss), self.gradients, [Share(self.rank, outputs, weights)])

    def finish(self) -> dict[str, Any]:
        if self.job.reads_only:
            return {}
        parameters = list(self.problem.whole.parameters())
        fields: dict[str, Any] = {
            "parameters_finite": all(bool(p.isfinite().all()) for p in parameters)
        }
        if self.ranks > 1:
            shared = (p for p in parameters if p.requires_grad and self.job.training)
            bits = (p.detach().float().view(torch.int32) for p in parameters)
            fields["communication"] = {
                "bytes_per_step": sum(p.element_size() * p.numel() for p in shared),
                "weights_checksum": str(sum(int(values.sum()) for values in bits)),
            }
        return fields

    def close(self) -> None:
        if self.ranks > 1:
            dist.barrier()  # so that rank 0's store outlives the others' last questions
            dist.destroy_process_group()
