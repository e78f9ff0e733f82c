"""The runners on several devices, for which each framework can split a CPU."""

import json
import os
import subprocess

import pytest

NORMED = {"models": "resnet18", "image_size": 32, "num_classes": 10, "batch_size": 2}
START = """
import sys
from pathlib import Path
from job import Events, Job
job, events = Job(Path(sys.argv[1])), Events(Path("events"))
"""


@pytest.fixture
def in_runner(user, envs):
    """Runs some lines beside a runner, with the job of a cell, and gives what they print."""

    def run(environment, lines, env=None, **keys):
        user.run(**keys)
        (job,) = user.folder.glob("out/cells/*/job.json")
        return subprocess.check_output(
            [envs / environment / "bin/python", "-Bc", START + lines, job],
            cwd=user.folder,
            env={**os.environ, "PYTHONPATH": str(user.root / "src/worker/python"), **(env or {})},
            text=True,
        )

    return run


def test_tensorflow_keeps_each_batch_on_its_own_device(in_runner):
    lines = """
import tensorflow as tf
from tensorflow_runner import Runner
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
Runner.gpus = []
Runner.choose_devices = lambda _: tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
runner = Runner(job, events)
runner.start_step()()
for batch in runner.strategy.experimental_local_results(runner.batch):
    print(*(tensor.device[-5:] for tensor in batch))
"""
    assert in_runner("tf", lines).split() == ["CPU:0", "CPU:0", "CPU:1", "CPU:1"]


def test_jax_normalises_without_a_word_between_devices(in_runner):
    lines = """
import jax
from jax_runner import Runner
Runner.choose_devices = lambda _: jax.devices()
runner = Runner(job, events)
state = runner.state
forward = jax.jit(lambda state, batch: runner.loss(state["parameters"], state, batch)[1]["running"])
print(forward.lower(state, runner.batch).compile().as_text())
"""
    two = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    program = in_runner("jax", lines, env=two, **NORMED)
    assert "num_partitions=2" in program
    assert [name for name in ("all-reduce", "all-gather", "all-to-all") if name in program] == []


def test_pytorch_has_its_channels_first_only_in_a_gpus_fp32(in_runner):
    lines = """
from pytorch_runner import layout_of
for job.on_gpu, job.precision in (True, "fp32"), (True, "tf32"), (True, "bf16"), (False, "fp32"):
    print(layout_of(job))
"""
    assert (
        in_runner("torch", lines).split()
        == ["torch.contiguous_format"] + ["torch.channels_last"] * 3
    )


def test_pytorchs_ranks_stop_together_with_no_collective_of_the_runners(
    user, toolchains, two_cores
):
    user.write(
        "site/sitecustomize.py", "import torch.distributed\ntorch.distributed.all_reduce = None"
    )
    toolchain = {**toolchains["pytorch"], "env": {"PYTHONPATH": str(user.folder / "site")}}
    (row,) = user.run(
        toolchains={"pytorch": toolchain},
        devices={"device": "cpu", "cores": 2, "ranks_per_node": 2},
        num_batches="auto",
        auto_limit="2s",
        mode="forward",
    )
    ranks = [
        json.loads(path.read_text()) for path in user.folder.glob("out/cells/*/rank-*/run.json")
    ]
    steps = [rank["step_seconds"] for rank in ranks]
    assert len(steps[0]) == len(steps[1]) == int(row["num_batches"])
    assert user.result(row)["runs"][0]["step_seconds"] == max(steps, key=sum)
