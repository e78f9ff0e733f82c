"""A runner that does other work than it was asked for fails its cell."""

import shutil

import pytest


@pytest.mark.parametrize(
    ("engine", "right", "wrong", "words"),
    [
        ("pytorch", "enabled=half is not None", "enabled=False", 'precision "fp32", not "bf16"'),
        (
            "pytorch",
            'torch.set_num_threads(len(job.settings["pools"][0]))',
            "torch.set_num_threads(97)",
            "intra_threads 97",
        ),
        (
            "jax",
            "count = job.network, job.batch_size *",
            "count = job.network, 2 * job.batch_size *",
            "batch_size 4, not 2",  # the trial before the first cell finds it
        ),
        ("tensorflow", '"bf16": tf.bfloat16', '"bf16": tf.float32', 'precision "fp32", not "bf16"'),
    ],
)
def test_a_runner_that_strays_from_its_settings_fails(
    user, toolchains, engine, right, wrong, words
):
    shutil.copytree(user.build / "share", user.folder / "share")
    (user.folder / "bin").mkdir()
    user.program = shutil.copy(user.program, user.folder / "bin")
    runner = user.folder / f"share/cnnbench/runners/{engine}_runner.py"
    assert right in runner.read_text()
    runner.write_text(runner.read_text().replace(right, wrong))
    (row,) = user.run(status=1, toolchains={"a": toolchains[engine]}, precision="bf16")
    assert f"the worker used {words}" in row["reason"]
