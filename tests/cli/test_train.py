import csv
import re
import struct

import pytest
from train_lines import LEARNING, figures

SMALL = ["train", "--model=lenet", "--batch_size=4", "--num_batches=20", "--num_warmup_batches=1"]
STEP = r"^(\d+)\timages/sec: \d+\.\d \+/- \d+\.\d \(jitter = \d+\.\d\)\t\d+\.\d{3}$"
LINES = [
    r"^Model:       \w+$",
    r"^Dataset:     imagenet \(synthetic\)$",
    r"^Mode:        training$",
    r"^Batch size:  \d+ global$",
    r"^             \d+ per device$",
    r"^Num batches: \d+$",
    r"^Running warm up\n(.*\n)*?Done warm up\nStep\tImg/sec\ttotal_loss$",
    STEP,
    r"^-{64}\ntotal images/sec: \d+\.\d\d\n-{64}$",
]


def missing_lines(text):
    return [pattern for pattern in LINES if not re.search(pattern, text, re.MULTILINE)]


def test_lines_have_the_form_of_tf_cnn_benchmarks(user):
    out = user(*SMALL, "--device=CPU").stdout
    assert missing_lines(out) == []
    assert re.findall(STEP, out, re.MULTILINE) == ["1", "10", "20"]


def test_that_form_is_the_one_in_a_real_log(field):
    # One log lost its tabs, and the others their indents, so each line must match in some log.
    texts = [path.read_text(errors="replace") for path in (field / "logs").glob("*.log")]
    text = re.sub(r"(\t\d+\.\d{3}) \d{10}", r"\1", "\n".join(texts))
    assert missing_lines(text) == []


def test_each_idle_flag_and_the_chosen_device_get_a_line(user):
    flags = ["--data-format=NCHW", "--local_parameter_device", "cpu", "--nouse_fp16"]
    err = user(*SMALL, *flags).stderr
    assert "--data_format has no effect" in err
    assert "--local_parameter_device has no effect" in err
    assert re.search("using the [CG]PU", err)


def test_batch_size_zero_is_the_models_default(user):
    assert "32 per device" in user(*SMALL, "--batch_size=0", "--forward_only=True").stdout


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--num_batchs=3", 'did you mean "--num_batches"?'),
        ("--model=resnet5", 'did you mean "resnet50"?'),
        ("--num_batches=-1", '"-1"'),
        ("--optimizer=lion", '"lion"'),
        ("--use_fp16=maybe", '"maybe"'),
    ],
)
def test_bad_flags_exit_2(user, flag, words):
    done = user(*SMALL, flag, status=2)
    assert words in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("flag", "words"), [("--init_learning_rate=1e20", "diverged"), ("--use_fp16", "unavailable")]
)
def test_a_run_that_is_not_ok_prints_no_total(user, flag, words):
    done = user(*SMALL, "--device=cpu", flag, status=1)
    assert words in done.stderr
    assert "total images/sec" not in done.stdout


def test_checkpoint_and_summary_flags_write_nothing_and_say_so(user):
    flags = ["--train_dir=saved", "--save_summaries_steps=1", "--graph_file=graph.pb"]
    err = user(*SMALL, *flags).stderr
    assert len(re.findall(r"^--\w+ has no effect: .* writes no ", err, re.MULTILINE)) == 3
    assert list(user.folder.iterdir()) == []


def test_cifar10_has_its_own_header_and_epochs(user):
    flags = ["--data_name", "cifar10", "-model", "resnet20", "--batch_size=5", "--num_epochs=3e-4"]
    out = user("train", *flags, "--num_warmup_batches=0", "--device=cpu").stdout
    assert "Dataset:     cifar10 (synthetic)\n" in out
    assert "Num batches: 3\n" in out


def test_accuracy_rises_as_the_batch_is_learnt_and_changes_no_loss(user):
    words = [*LEARNING, "--device=cpu", "--batch_size=8", "--num_batches=40", "--display_every=20"]
    out = user(*words).stdout
    assert "total_loss\ttop_1_accuracy\ttop_5_accuracy\n" in out
    shown = figures(out)
    assert shown[1] < 0.5
    assert shown[-2:] == [1, 1]
    assert shown[::3] == figures(user(*words, "--noprint_training_accuracy").stdout)


def test_accuracy_counts_the_labels_of_the_images_on_disk(user):
    # All images are alike, so they rank the ten classes alike, and each class has one of them.
    (user.folder / "data").mkdir()
    images = struct.pack(">4I", 0x803, 10, 4, 4) + bytes(range(16)) * 10
    (user.folder / "data/train-images-idx3-ubyte").write_bytes(images)
    labels = struct.pack(">2I", 0x801, 10) + bytes(range(10))
    (user.folder / "data/train-labels-idx1-ubyte").write_bytes(labels)
    words = ["--data_dir=data", "--num_classes=10", "--batch_size=10", "--num_batches=1"]
    for mode in ("--forward_only", "--noforward_only"):
        assert figures(user(*LEARNING, *words, mode, "--device=cpu").stdout)[1:] == [0.1, 0.5]


def test_public_command_lines_train_or_name_their_one_fault(user, field):
    user("dataset", "DATA", "--images=4", "--num_classes=2")
    small = ["--device=cpu", "--nouse_fp16", "--image_size=32", "--batch_size=2"]
    short = ["--num_epochs=", "--num_batches=1", "--num_warmup_batches=0"]
    faults = {"--num_gus": 'did you mean "--num_gpus"', "--job_name": "--variable_update=horovod"}
    with open(field / "cases/commands.tsv") as table:
        lines = [row["flags"] for row in csv.DictReader(table, delimiter="\t")]
    assert len(lines) >= 14
    for line in lines:
        advice = [words for flag, words in faults.items() if flag in line]
        done = user("train", *line.split(), *small, *short, status=2 if advice else 0)
        if advice:
            assert [advice[0] in problem for problem in done.stderr.splitlines()] == [True]
        else:
            model = re.search(r"--model[ =](\S+)", line)[1]
            assert f"Model:       {model}\n" in done.stdout
            assert "total images/sec" in done.stdout
    assert not (user.folder / "CKPT").exists()
