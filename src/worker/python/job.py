"""What a runner is told, and how it reports."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from network import Array, Network

KNOWN_SETTINGS = {
    *("task", "device", "batch_size", "precision", "mode", "kernels", "optimizer"),
    *("learning_rate", "weight_decay", "momentum", "seed", "dropout", "num_batches"),
    *("num_warmup_batches", "pools", "pinned", "gpus", "compile", "rank", "ranks"),
    *("variable_update", "hybrid", "patience_seconds", "deterministic", "duration_seconds"),
    *("data", "reader_cpus", "all_reduce_precision", "target_accuracy", "target_epochs"),
    *("user_model", "image_size", "num_classes", "sequence_length"),
    *("probe", "probe_mb", "to_host"),
}
# Keeps small fp16 gradients from rounding to zero, in frameworks that do not scale by themselves.
FP16_LOSS_SCALE = 128.0


class Unavailable(Exception):
    """A valid request that this toolchain or machine cannot serve."""


class Invalid(Exception):
    """A fault in the user's model or data. Its message says all."""


class Job:
    def __init__(self, path: Path) -> None:
        content = json.loads(path.read_text())
        self.path = path
        self.settings: dict[str, Any] = content["settings"]
        for key in self.settings.keys() - KNOWN_SETTINGS:
            raise Unavailable(f'this runner does not know the setting "{key}"')
        self.user_model: str = self.settings.get("user_model", "")
        self.probe: str = self.settings.get("probe", "")
        if not self.user_model and not self.probe:  # which have no graph
            self.network = Network(content["graph"], self.settings["seed"])
            self.graph_hash = self.network.hash()
        self.has_target: bool = self.settings.get("target_accuracy", 0) > 0
        self.batch_size: int = self.settings["batch_size"]
        self.precision: str = self.settings["precision"]
        self.training: bool = self.settings["mode"] == "training"
        self.reads_only: bool = self.settings["mode"] == "input"
        self.drops: bool = self.training and self.settings["dropout"]
        self.watches: bool = self.settings["task"] != "benchmark"
        self.on_gpu: bool = self.settings["device"] == "gpu"
        self.cpus: list[int] = [cpu for pool in self.settings["pools"] for cpu in pool]
        self.loss_scale = FP16_LOSS_SCALE if self.precision == "fp16" else 1.0

    def gpus_among(self, found: list[Any], framework: str) -> list[Any]:
        wanted = self.settings["gpus"]
        if max(wanted) >= len(found):
            raise Unavailable(
                f"{framework} sees {len(found)} GPUs, and {max(wanted) + 1} are needed"
            )
        if len(wanted) > 1 and self.settings["variable_update"] == "parameter_server":
            raise Unavailable(f"the {framework} runner only has variable_update: replicated")
        return [found[index] for index in wanted]


def without_nan(value: Any) -> Any:
    if isinstance(value, list):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Events:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, event: str, **fields: Any) -> None:
        line = {"event": event, **{key: without_nan(value) for key, value in fields.items()}}
        with self.path.open("a") as file:
            file.write(json.dumps(line) + "\n")

    def warn(self, text: str) -> None:
        self.write("warning", text=text)

    def told_to_stop(self) -> bool:
        return Path(f"{self.path}.stop").exists()


class Share(NamedTuple):
    """What one rank holds after a step. Arrays are fp32, on the host, in the graph's order."""

    rank: int
    outputs: dict[int, Array]  # of the network's watched nodes
    weights: dict[str, Array]


class Step(NamedTuple):
    loss: float  # this and the gradients are those of all ranks together
    gradients: dict[str, Array]
    shares: list[Share]  # of this process's devices


class Trainer:
    """Each framework's `Runner` is one of these."""

    steps_ahead = 0  # that may start before a loss is awaited

    def describe(self) -> dict[str, Any]:
        raise NotImplementedError

    def start_step(self) -> Callable[[], float]:
        """Returns what gives this process's loss, once the device has finished the whole step."""
        raise NotImplementedError

    def watched_step(self) -> Step:
        """The step of a benchmark, which also gives its tensors."""
        raise NotImplementedError

    def in_effect(self) -> dict[str, Any]:
        """After the steps: what the framework really used, never a copy of what was asked."""
        raise NotImplementedError

    def begin_timing(self) -> None:
        """After the warm-up."""

    def finish(self) -> dict[str, Any]:
        """Fields for `timed_end`."""
        raise NotImplementedError

    def close(self) -> None:
        """After the last event of a task that ran to its end."""

    def agree(self, stop: bool) -> bool:
        """Rank 0's word on whether to stop."""
        return stop


class FullTrainer(Trainer):
    """One that also takes the user's own model, `data` and `target`."""

    def describe_model(self) -> dict[str, Any]:
        """The `model` of `ready`."""
        raise NotImplementedError

    def start_readers(self) -> None:
        raise NotImplementedError

    def describe_input(self, timed_seconds: float) -> dict[str, Any]:
        """The `input` of `timed_end`."""
        raise NotImplementedError

    def count_samples(self) -> int:
        """Of the training split."""
        raise NotImplementedError

    def follow(self, schedule: Callable[[int], float]) -> None:
        """`schedule` gives the share of the learning rate for each step, counted from 1."""
        raise NotImplementedError

    def evaluate(self, show_life: Callable[[], None]) -> float:
        """The accuracy on the validation split, of which each rank takes a part."""
        raise NotImplementedError
