"""`data` and `target` in the PyTorch runner."""

import io
import json
import random
import re
import shutil
import struct
import subprocess
import tarfile
import zlib

import pytest
from forked_runner import CPU, ForkedRunner, Report
from learnable import NETWORK, write_idx

LEARNING = {"batch_size": 16, "optimizer": "adam", "learning_rate": 0.01, "target_epochs": 4}
PICKLER = """import numpy, os, pickle, sys
rows = numpy.fromfile("binary/data_batch_1.bin", "u1").reshape(-1, 3073)
batch = {b"data": rows[:, 1:].copy(sys.argv[1]), b"labels": rows[:, 0].tolist()}
for protocol in range(2, 6):
    os.mkdir(str(protocol))
    with open(f"{protocol}/data_batch_1", "wb") as file:
        pickle.dump(batch, file, protocol)
"""
OWN_MODEL = """from torch import nn
def build(image_size=8):
    return nn.Sequential(nn.Conv2d(1, 4, 8), nn.Flatten())
"""


def linear(side, classes):
    nodes = [
        {"op": "input", "inputs": [], "output": [side, side, 3]},
        {"op": "flatten", "inputs": [0], "output": [1, 1, 3 * side * side]},
        {"op": "dense", "inputs": [1], "bias": True, "output": [1, 1, classes]},
    ]
    return {"name": "linear", "nodes": nodes}


LINEAR = linear(12, 3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with ForkedRunner(tmp_path_factory.mktemp("cells"), "PIL.Image") as runner:
        yield runner


def png(seed, width=20, height=17):
    """Of noise, so that any other crop or flip gives another loss."""
    chance = random.Random(seed)
    rows = b"".join(b"\0" + chance.randbytes(3 * width) for _ in range(height))
    head = struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + head, b"IDAT" + zlib.compress(rows), b"IEND")
    )


def write_folders(root, count=9):
    for number in range(count):
        (root / str(number % 3)).mkdir(parents=True, exist_ok=True)
        (root / str(number % 3) / f"{number}.png").write_bytes(png(number))


def write_tars(root):
    root.mkdir()
    for shard in range(2):
        with tarfile.open(root / f"train-{shard}.tar", "w") as tar:
            for number in range(5 * shard, 5 * shard + 5):
                for ending, content in ("png", png(number)), ("cls", b"%d" % (number % 3)):
                    member = tarfile.TarInfo(f"{'long' * 30}/{number}.{ending}")
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))


def write_class_tars(root):
    write_folders(root.with_name("unpacked"))
    root.mkdir()
    with tarfile.open(root / "train.tar", "w") as outer:
        for folder in root.with_name("unpacked").iterdir():
            outer.add(shutil.make_archive(folder, "tar", folder), f"{folder.name}.tar")


def write_cifar(root):
    root.mkdir()
    images = (bytes([n % 3]) + random.Random(n).randbytes(3072) for n in range(7))
    (root / "data_batch_1.bin").write_bytes(b"".join(images))


def native_twin(user, report, check=True):
    subprocess.run([user.worker, report.folder / "job.json", report.folder / "native"], check=check)
    return Report(report.folder / "native")


@pytest.mark.parametrize(
    ("write", "mode"),
    [
        (write_folders, "training"),
        (write_folders, "forward"),
        (write_tars, "training"),
        (write_class_tars, "training"),
        (write_cifar, "training"),
    ],
)
def test_one_reader_gives_the_native_engines_batches(user, run, write, mode):
    write(user.folder / "data")
    report = run(LINEAR, data=user.folder / "data", mode=mode, num_batches=5)
    native = native_twin(user, report)
    # Pillow rounds to whole bytes after each direction of its filter.
    assert report.losses() == pytest.approx(native.losses(), abs=0.02)
    own, other = report.timed_end["input"], native.timed_end["input"]
    assert own.keys() == other.keys()
    for key in ("format", "files", "layout", "images", "classes"):
        assert own[key] == other[key]
    assert report.timed_end["in_effect"]["reader_affinity"] == [[CPU]]


def test_the_public_reports_data_sets_give_their_right_answers(user, run, envs, field):
    python = envs / "torch/bin/python"
    subprocess.run([python, field / "cases/make_datasets.py", user.folder / "sets"], check=True)
    refused = {"flat_images": "no folder of a class", "unsorted_tar": "members are out of order"}
    left_out = {"mixed_formats": 9, "webp_named_jpg": 6}
    folders = sorted((user.folder / "sets").iterdir())
    assert len(folders) >= 16
    for data in folders:
        # It takes the central 35 of 40 pixels as they are, so only other labels change the loss.
        report = run(linear(35, 3), data=data, mode="forward", num_batches=5)
        native = native_twin(user, report, check=data.name not in refused)
        if data.name in refused:
            assert refused[data.name] in native.error["reason"] == report.error["reason"]
            continue
        for account in report.timed_end["input"], native.timed_end["input"]:
            assert (account["images"], account["classes"], account["skipped"]) == (12, 3, {})
            assert len(account.get("left_out", {})) == left_out.get(data.name, 0)
        assert report.losses() == pytest.approx(native.losses(), abs=0.01), data
        if "tfrecord" not in data.name:  # whose label 2 would become 0
            error = native_twin(user, run(linear(12, 2), data=data, num_batches=5), False).error
            assert re.search(r"n003_\d(\.\w+)? has the label 2", error["reason"])


@pytest.mark.parametrize("order", "CF")
def test_cifar_is_read_as_numpy_pickles_it(user, run, envs, order):
    write_cifar(user.folder / "binary")
    subprocess.run([envs / "torch/bin/python", "-c", PICKLER, order], cwd=user.folder, check=True)
    report = run(LINEAR, data=user.folder / "binary")
    expected = report.losses(), native_twin(user, report).losses()
    for protocol in range(2, 6):
        report = run(LINEAR, data=user.folder / str(protocol))
        assert (report.losses(), native_twin(user, report).losses()) == expected


def test_a_starved_trainer_is_found_and_the_workers_are_pinned(user, toolchains, two_cores):
    user("dataset", "data", "--images=12", "--num_classes=3", "--format=tfrecord")
    (shard,) = (user.folder / "data").iterdir()
    content = bytearray(shard.read_bytes())
    content[5000] ^= 1
    shard.write_bytes(content)
    user.write("linear.json", json.dumps(LINEAR))
    (row,) = user.run(
        models="linear.json",
        data="data",
        toolchains={"a": toolchains["pytorch"]},
        devices={"device": "cpu", "cores": 1},
        readers=1,
        batch_size=16,
        num_batches=8,
    )
    assert "input_bound" in row["warnings"] and "record 1: its checksum is wrong" in row["warnings"]
    assert "threads ended on" not in row["warnings"]
    settings = json.loads((user.folder / "out/cells" / row["cell"] / "job.json").read_text())
    found = user.result(row)["runs"][0]["provenance"]["engine"]["in_effect"]
    assert found["reader_affinity"] == [settings["settings"]["reader_cpus"]]
    assert found["reader_affinity"] != settings["settings"]["pools"]


def test_reading_alone_skips_corrupt_images_and_counts_the_workers_time(user, run):
    write_folders(user.folder / "data")
    cut = user.folder / "data/1/cut.png"
    cut.write_bytes(png(0)[:200])
    text = user.write("data/2/text.jpg", "no image")
    settings = {"mode": "input", "reader_cpus": [CPU, CPU], "batch_size": 64, "num_batches": 12}
    report = run(LINEAR, data=user.folder / "data", **settings)
    account = report.timed_end["input"]
    assert account["skipped"].keys() == {str(cut), str(text)}
    assert (account["readers"], account["reader_cores"]) == (2, 1)
    assert "input_wait_share" not in account
    busy = report.timed_end["cpu_seconds"] - report.timed_begin["cpu_seconds"]
    assert busy > 0.5 * 12 * 64 / account["decoding_images_per_second"]


def test_data_that_does_not_fit_the_model_is_refused(user, run):
    write_folders(user.folder / "data")
    name = f"{user.write('grey.py', OWN_MODEL)}:build"
    assert "this network takes 1" in run(user_model=name, data=user.folder / "data").error["reason"]
    assert run(LINEAR, data=user.folder / "absent").error["status"] == "unavailable"
    error = run(LINEAR, data=write_idx(user.folder / "idx"), num_batches=9).error
    assert error["reason"].endswith(
        "has the label 3, and the network has 3 classes; set num_classes"
    )
    error = run(LINEAR, data=user.folder / "data", target_accuracy=0.5, target_epochs=9).error
    assert error["status"] == "unavailable" and "no validation split" in error["reason"]


def test_training_stops_at_the_first_evaluation_that_reaches_the_target(user, run):
    data = write_idx(user.folder / "data")
    name = f"{user.write('grey.py', OWN_MODEL)}:build"
    report = run(user_model=name, data=data, target_accuracy=1, **LEARNING)
    *before, last = report.all("evaluated")
    assert last["accuracy"] == 1 and all(event["accuracy"] < 1 for event in before)
    steps = report.all("warmup_step") + report.all("step")
    assert last["count"] == len(steps) < 64
    assert last["seconds"] == pytest.approx(sum(step["seconds"] for step in steps))


def test_ranks_evaluate_each_image_once_until_the_epochs_are_over(user, run):
    data = write_idx(user.folder / "data", mislabelled=5)
    graph = json.loads(user("models", user.write("net.json", NETWORK), "--graph").stdout)
    for report in run.ranks(2, graph, data=data, target_accuracy=0.9, **LEARNING):
        assert [event["count"] for event in report.all("evaluated")] == list(range(4, 33, 2))
        assert report.evaluated["accuracy"] == 32 / 37
        found = report.timed_end["in_effect"]
        assert (found["mode"], found["batch_size"]) == ("training", 16)


def test_the_schedule_is_the_native_engines(user, run):
    write_folders(user.folder / "data/train", count=8)
    write_folders(user.folder / "data/val", count=5)
    settings = {"target_accuracy": 1, "target_epochs": 3, "learning_rate": 0.01}
    report = run(LINEAR, data=user.folder / "data", **settings)
    native = native_twin(user, report)
    assert report.losses() == pytest.approx(native.losses(), abs=0.02)
    for key in ("count", "accuracy"):
        assert [e[key] for e in report.all("evaluated")] == [
            e[key] for e in native.all("evaluated")
        ]
    short = run(LINEAR, data=user.folder / "data", **{**settings, "target_epochs": 1})
    assert "raise `epochs`" in short.error["reason"]
