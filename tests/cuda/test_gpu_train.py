"""`train` on the stand-in, which prints its steps but no total."""

import pytest
from train_lines import ALONE, JOINED, LEARNING, figures


def test_the_accuracy_of_two_gpus_is_that_of_their_joined_batch(user, gpus):
    done = user(*LEARNING, "--num_gpus=2", "--batch_size=4", env=gpus, status=1)
    assert figures(done.stdout) == pytest.approx(figures(user(*ALONE).stdout), abs=0.002)


@pytest.mark.parametrize("visible", [("0,1", "0,1"), ("1", "0")])
def test_the_processes_of_horovodrun_each_take_a_gpu(user, gpus, visible):
    launch = {"HOROVOD_SIZE": "2", "HOROVOD_LOCAL_SIZE": "2", "HOROVOD_GLOO_RENDEZVOUS_PORT": "1"}
    first, second = (
        user.start(
            *JOINED,
            env={**gpus, **launch, "HOROVOD_RANK": str(rank), "CUDA_VISIBLE_DEVICES": names},
        )
        for rank, names in enumerate(visible)
    )
    out, err = first.communicate()
    assert (second.communicate(), second.returncode) == (("", ""), 0)
    assert "the GPU is simulated" in err
    assert "['horovod/gpu:0', 'horovod/gpu:1']" in out
    assert figures(out) == pytest.approx(figures(user(*ALONE).stdout), abs=0.002)
