import json

import pytest
from importing import expected, import_file, imported


def header(model, devices="'/gpu:0'", total=32):
    return (
        f"TensorFlow:  1.5\nModel:       {model}\nMode:        training\n"
        f"Batch size:  {total} global\n             32 per device\nDevices:     [{devices}]\n"
    )


def step(loss):
    return f"10\timages/sec: 9.0 +/- 0.0 (jitter = 0.0)\t{loss}\n"


def timed(flags, status=0):
    return (
        f'\tCommand being timed: "python tf_cnn_benchmarks.py {flags}"\n'
        "\tElapsed (wall clock) time (h:mm:ss or m:ss): 2:03.50\n"
        f"\tExit status: {status}\n"
    )


def test_public_logs_give_their_expected_values(user, field):
    for want in expected(field / "logs"):
        (got,) = import_file(user, field / "logs" / want["file"])
        (stored,) = user.folder.glob(f"{want['file']}.out/cells/*/result.json")
        printed = json.loads(stored.read_text()).get("reported_images_per_second", 0)
        assert printed == float(want["images_per_second"] or 0)
        keys = ["model", "device", "precision", "mode", "status"]
        assert [got[key] for key in keys] == [want[key] for key in keys], want["file"]
        assert (got["device_count"], got["batch_size"]) == (
            want["devices"],
            want["batch_per_device"],
        )
        assert got["images_per_second"] == (
            want["images_per_second"] if want["status"] == "ok" else ""
        )


def test_a_slurm_output_of_many_runs(user):
    log = (
        "Model:               85\npython tf_cnn_benchmarks.py --model=$m --use_fp16\n"
        + header("alexnet") + step("nan") + "total images/sec: 99.00\n" + timed("--model=alexnet")
        + "Traceback (most recent call last):\n" + timed("--model=vgg11", 1)
        + header("vgg16") + "ResourceExhaustedError: OOM\n" + timed("--model=vgg16", 1)
        + header("resnet50") + step("7.1") + "total images/sec: 3.33\n"
        + timed("--model resnet50 --use_fp16")
        + header("resnet50") + "slurmstepd: error: *** JOB 1 CANCELLED DUE TO TIME LIMIT ***\n"
    )  # fmt: skip
    keys = ["model", "status", "images_per_second", "precision", "time_seconds"]
    assert [[row[key] for key in keys] for row in imported(user, log)] == [
        ["alexnet", "diverged", "", "fp32", "123.50"],
        ["vgg11", "failed", "", "fp32", "123.50"],
        ["vgg16", "out_of_memory", "", "fp32", "123.50"],
        ["resnet50", "ok", "3.330", "fp16", "123.50"],
        ["resnet50", "timeout", "", "", ""],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_horovod_ranks_with_prefixes_are_one_run(user, encoding):
    rank = header("vgg16", "'horovod/gpu:0', 'horovod/gpu:1'", 64)
    lines = (2 * (2 * rank + 2 * step("7") + 2 * "total images/sec: 18.00\n")).splitlines()
    rows = imported(user, "".join(f"[1,0]<stdout>:{line}\r\n" for line in lines).encode(encoding))
    assert [(row["label"], row["images_per_second"]) for row in rows] == [("GPUx2", "18.00")] * 2


def synthetic(model="resnet50", count=4, total="401.2", device="GPU"):
    """As Horovod's synthetic benchmarks print it."""
    return (
        f"Model: {model}\nBatch size: 24\nNumber of {device}s: {count}\n"
        "Running warmup...\nRunning benchmark...\n"
        f"Iter #0: 100.3 img/sec per {device}\nImg/sec per {device}: 100.3 +-0.5\n"
        f"Total img/sec on {count} {device}(s): {total} +-2.0\n"
    )


def block(total, ranks=2, loss="7.1"):
    """All that one rank of tf_cnn_benchmarks prints."""
    devices = ", ".join(f"'horovod/gpu:{rank}'" for rank in range(ranks))
    text = header("vgg16", devices, 32 * ranks) + "Variables:   horovod\n" + step(loss)
    return text + (f"total images/sec: {total:.2f}\n" if total else "")


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def outcomes(rows):
    return [float(row["rate"]) if row["rate"] else row["status"] for row in rows]


def sizes(row):
    return [row[key] for key in ("model", "label", "batch_size", "global_batch_size", "rate")]


def test_the_public_log_of_horovods_synthetic_benchmark(user, field):
    (row,) = import_file(user, field / "logs/horovod-synthetic-8gpu-resnet50.log")
    assert (row["status"], sizes(row)) == ("ok", ["resnet50", "GPUx8", "96", "768", "14281.20"])


@pytest.mark.parametrize(
    "prefix", ["", "[1,0]<stdout>:", "Tue Mar  2 10:00:00 2021[0]<stdout>:", " 0: ", "\x1b[0m"]
)
def test_a_synthetic_benchmark_reads_alike_under_each_launcher(user, prefix):
    (row,) = imported(user, prefixed(prefix, synthetic("ResNet50")))
    assert sizes(row) == ["resnet50", "GPUx4", "24", "96", "401.20"]
    keys = ["status", "mode", "data", "precision", "ci_low", "warnings"]
    assert [row[key] for key in keys] == ["ok", "training", "synthetic", "", "", ""]


def test_each_of_several_benchmarks_keeps_its_own_header(user):
    log = (
        "Number of GPUs: 16\n" + block(50, 1)
        + "python pytorch_synthetic_benchmark.py --fp16-allreduce --model MobileNet\n"
        + synthetic("MobileNet", 2, "9.5", "CPU") + synthetic("InceptionV3") * 2
    )  # fmt: skip
    rows = imported(user, log)
    assert [sizes(row) for row in rows] == [
        ["vgg16", "GPUx1", "32", "32", "50.00"],
        ["MobileNet", "CPU ranks2", "24", "48", "9.500"],
        *[["inception3", "GPUx4", "24", "96", "401.20"]] * 2,
    ]
    assert {(row["toolchain"], row["precision"]) for row in rows[1:]} == {("unknown", "")}


@pytest.mark.parametrize(
    ("end", "status"),
    [
        ("", "incomplete"),
        ("Total img/sec on 4 GPU(s): 40", "incomplete"),
        ("Total img/sec on 4 GPU(s): nan +-nan\n", "failed"),
        (
            "Traceback (most recent call last):\nRuntimeError: CUDA out of memory.\n",
            "out_of_memory",
        ),
        ("slurmstepd: error: *** JOB 1 CANCELLED DUE TO TIME LIMIT ***\n", "timeout"),
    ],
)
def test_a_synthetic_benchmark_that_was_cut_short_has_no_rate(user, end, status):
    start = synthetic().split("Total")[0]
    assert outcomes(imported(user, synthetic() + start + end)) == [401.2, status]


def test_a_total_that_lost_its_last_digits_is_no_rate(user):
    assert outcomes(imported(user, block(6410.99, 1)[:-6])) == ["incomplete"]


def test_an_elastic_job_has_the_size_of_its_total(user):
    (row,) = imported(user, synthetic().replace("on 4", "on 3"))
    assert sizes(row)[1:4] == ["GPUx3", "24", "72"]
    assert "started on 4 devices" in row["warnings"]


def test_an_excerpt_takes_its_model_from_the_command(user):
    log = "".join(
        f"horovodrun -np 2 python tensorflow2_synthetic_benchmark.py {flags}\n"
        f"Iter #4: 9.0 img/sec per GPU\nTotal img/sec on 2 GPU(s): {total} +-1.0\n"
        for flags, total in [("--model MobileNet --batch-size 64", 18.5), ("--model $m", 17.5)]
    )
    log += "python tf_cnn_benchmarks.py --model=vgg16\ntotal images/sec: 7.00\n"
    assert [sizes(row) for row in imported(user, log)] == [
        ["MobileNet", "GPUx2", "64", "128", "18.50"],
        ["unknown", "GPUx2", "", "", "17.50"],
        ["vgg16", "unknown", "", "", "7.000"],
    ]


LAUNCH = "+ mpirun -np 2 python tf_cnn_benchmarks.py --variable_update=horovod\n"
SERVER = header("vgg16", "'/job:worker/task:0/gpu:0'", 64)
TOTAL = "total images/sec: {:.2f}\n".format
BLOCKS = {
    "ranks in turn": (block(500.1) + block(500.2), [500.1]),
    "slow ranks in turn": (block(500) + block(504), [500]),
    "two runs in turn": (block(500.1) + block(500.2) + block(500.3) + block(500.4), [500.1, 500.3]),
    "one node's ranks": (block(500.1, 8) + block(500.2, 8), [500.1]),
    "last rank cut": (block(500.1, 3) + block(500.2, 3) + block(0, 3), [500.1]),
    "partly in turn": (block(0, 3) + block(500, 3) + block(500.1, 3) + TOTAL(500.2), [500]),
    "each rank timed": ((block(500) + timed("--model=vgg16")) * 2, [500]),
    "each rank timed at the end": (block(0) + block(500) + timed("--model=vgg16") * 2, [500]),
    "parameter server": (SERVER + SERVER + TOTAL(500) + SERVER + TOTAL(500.1), [500]),
    "one rank diverged": (block(500) + block(500, loss="nan"), ["diverged"]),
    "labels of two ranks": (prefixed("0: ", block(500)) + prefixed("1: ", block(550)), [500]),
    "label of one rank": (prefixed("[1,0]<stdout>:", block(500) * 2), [500, 500]),
    "launched twice": ((LAUNCH + block(500)) * 2, [500, 500]),
    "launched again after a crash": (LAUNCH + block(0) + LAUNCH + block(500), ["incomplete", 500]),
    "one GPU twice": (block(500, 1) * 2, [500, 500]),
    "far apart": (block(500) + block(550), [500, 550]),
    "repeats of rank 0": (block(500, 8) + block(504, 8), [500, 504]),
    "another size": (block(500) + block(500, 4), [500, 500]),
    "second run cut": (block(500) + block(0), [500, "incomplete"]),
    "our own train twice": (block(500).replace("Var", "Precision: fp32\nVar") * 2, [500, 500]),
    "total repeated": (block(500, 1) + TOTAL(500), [500]),
    "jobs side by side": (header("vgg16") * 2 + TOTAL(500) + TOTAL(400), [400, 500]),
    "models side by side": (
        header("vgg16") + header("lenet") + TOTAL(9) + TOTAL(8),
        ["failed"] * 2,
    ),
    "all rank 0": (
        "".join(2 * line for line in synthetic(count=1).splitlines(True)[:-1])
        + "Total img/sec on 1 GPU(s): 7.0 +-0.1\nTotal img/sec on 1 GPU(s): 8.0 +-0.1\n",
        [8, 7],
    ),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_ranks_are_one_run_and_runs_stay_apart(user, name):
    log, want = BLOCKS[name]
    assert outcomes(imported(user, log)) == want


@pytest.mark.parametrize(
    ("log", "warning"),
    [
        (block(500.1) + block(500.2), ""),
        (block(500) + block(504), "range from 500 to 504"),
        (block(500, 1) + TOTAL(400), 'gives "400.00"'),
    ],
    ids=["close", "apart", "stray"],
)
def test_a_total_that_differs_is_named(user, log, warning):
    (row,) = imported(user, log)
    assert warning in row["warnings"] and bool(warning) == bool(row["warnings"])


def test_lines_of_two_ranks_may_run_together(user):
    log = block(500).replace("vgg16", "vgg16Model:       vgg16").replace("500.00", "500.00-----")
    (row,) = imported(user, log)
    assert sizes(row) == ["vgg16", "GPUx2", "32", "64", "500.00"]


@pytest.mark.parametrize(
    ("log", "keys", "want"),
    [
        (synthetic("LeNet", 1, device="CPU"), {}, "401.20"),
        (synthetic("vgg16", 1, device="CPU"), {}, "model vgg16, not lenet"),
        (synthetic("lenet", 1), {}, "device gpu, not cpu"),
        (synthetic("lenet", 4, device="CPU"), {}, "devices 4, not 1"),
        (synthetic("lenet", 4, device="CPU"), {"pattern": r"s\): (\S+)"}, "401.20"),
        (synthetic("lenet", 1, device="CPU") * 2, {}, "2 benchmarks"),
        (synthetic("lenet", 1, device="CPU").split("Total")[0], {}, "without a total"),
    ],
    ids=["ok", "model", "device", "count", "pattern", "twice", "cut"],
)
def test_a_command_may_be_a_synthetic_benchmark(user, log, keys, want):
    toolchain = {"engine": "command", "command": f"cat {user.write('job.log', log)}", **keys}
    (row,) = user.run(status=int(want != "401.20"), batch_size=24, toolchains={"mine": toolchain})
    assert want in (row["rate"] or row["reason"])


def test_the_ranks_of_a_command_may_print_in_turn(user, two_ranks):
    log = (block(500.1) + block(500.2)).replace("gpu", "cpu").replace("vgg16", "lenet")
    toolchain = {"engine": "command", "command": f"cat {user.write('job.log', log)}"}
    (row,) = user.run(batch_size=32, devices=[two_ranks], toolchains={"mine": toolchain})
    assert row["rate"] == "500.10"


def test_alexnet_on_cifar10_is_not_taken_for_imagenets(user):
    runs = [("alexnet", "cifar10 (synthetic)"), ("alexnet", "imagenet"), ("resnet56", "cifar10")]
    log = "".join(
        header(f"{model}\nDataset:     {data}") + step("2.1") + "total images/sec: 9.00\n"
        for model, data in runs
    )
    assert [row["model"] for row in imported(user, log)] == [
        "alexnet_cifar10",
        "alexnet",
        "resnet56",
    ]
