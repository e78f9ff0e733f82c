import re

import pytest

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
