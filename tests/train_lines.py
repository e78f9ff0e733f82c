"""What `cnnbench train` prints at each step."""

import re

# LeNet has neither batch norm nor dropout, and at this rate it learns its batch within the steps.
LEARNING = [
    *("train", "--model=lenet", "--num_classes=20", "--init_learning_rate=0.003"),
    *("--num_batches=8", "--num_warmup_batches=0", "--display_every=1"),
    "--print_training_accuracy",
]
JOINED = [*LEARNING, "--variable_update=horovod", "--batch_size=4"]
ALONE = [*LEARNING, "--device=cpu", "--num_intra_threads=1", "--batch_size=8"]


def figures(text):
    """The loss and both accuracies of every step, in one list."""
    steps = re.findall(r"^\d+\timages/sec: .*\)\t(.*)$", text, re.MULTILINE)
    assert steps, text
    return [float(figure) for step in steps for figure in step.split("\t")]


def assert_one_job(text, alone):
    assert text.count("Batch size:  8 global\n             4 per device\n") == 1
    assert text.count("total images/sec") == 1
    differences = [abs(a - b) for a, b in zip(figures(text), figures(alone), strict=True)]
    assert max(differences) < 0.0011  # the last digit that is printed
