import io
import json
import os
import tarfile

import pytest


def generate(user, name="data", images=12, format="folder"):
    user("dataset", name, "--images", images, "--num_classes=3", "--format", format)
    return user.folder / name


def run_of(user, row):
    return user.result(row)["runs"][0]


def test_every_format_trains_and_says_what_limits_it(user):
    formats = ["folder", "tfrecord", "webdataset"]
    for name in formats:
        generate(user, name, format=name)
    rows = user.run(
        data=["synthetic", *(f"$DATA/{name}" for name in formats)], env={"DATA": str(user.folder)}
    )
    assert rows[0]["storage_images_per_second"] == ""
    assert len({row["final_loss"] for row in rows}) > 2
    for name, row in zip(formats, rows[1:]):
        assert run_of(user, row)["input"]["format"] == name
        assert (row["skipped_images"], row["input_bytes_per_step"]) == (
            "0",
            str(4 * (28 * 28 * 12 + 4)),
        )
        for part in ("storage", "decoding", "trainer"):
            assert float(row[f"{part}_images_per_second"]) > 0
        assert "came from the page cache" in row["warnings"]


def test_data_that_storage_must_fetch_is_not_called_cached(user):
    (shard,) = generate(user, images=100, format="tfrecord").iterdir()
    with open(shard, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        try:
            os.preadv(file.fileno(), [bytearray(1)], shard.stat().st_size - 1, os.RWF_NOWAIT)
            pytest.skip("this file system keeps its files in memory")
        except OSError:
            pass
    (row,) = user.run(data="data", mode="input", readers=1, num_batches=20, num_warmup_batches=0)
    assert float(row["page_cache_share"]) < 0.9


def test_a_slow_reader_makes_a_run_input_bound(user, two_cores):
    # One reader decodes whole photographs for a network that does almost nothing.
    generate(user)
    nodes = [
        {"op": "input", "inputs": [], "output": [8, 8, 3]},
        {"op": "flatten", "inputs": [0]},
        {"op": "dense", "inputs": [1], "bias": True, "output": [1, 1, 3]},
    ]
    user.write("tiny.json", json.dumps({"nodes": nodes}))
    (row,) = user.run(
        models="tiny.json",
        data="data",
        readers=1,
        batch_size=64,  # so that decoding outweighs a few late wake-ups of the trainer
        num_batches=20,
    )
    assert float(row["input_wait_share"]) > 0.5
    run = run_of(user, row)
    needed = run["input"]["reader_cores_needed"]
    assert needed > 2
    assert "input_bound: " in row["warnings"]
    assert f"{needed} reader cores in place of 1" in row["warnings"]
    assert run["audit"]["findings"][0]["code"] == "input_bound"


def test_corrupt_files_are_skipped_counted_and_named(user):
    files = sorted(generate(user).rglob("*.JPEG"))
    files[0].write_bytes(files[0].read_bytes()[:5000])
    files[1].write_bytes(b"")
    files[2].unlink()
    os.mkfifo(files[2])
    files[3].with_name("notes.txt").write_text("not an image")
    (row,) = user.run(data="data", mode="input", num_batches=10)
    assert (row["skipped_images"], row["final_loss"]) == ("3", "")
    assert sorted(run_of(user, row)["input"]["skipped"]) == [str(file) for file in files[:3]]
    assert f"{files[0]}: the file is cut short" in row["warnings"]


@pytest.mark.parametrize("flavour", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_files_of_other_writers_load(user, flavour):
    image = next(generate(user, images=1).rglob("*.JPEG")).read_bytes()
    with tarfile.open(user.folder / "one.tar", "w", format=flavour) as tar:
        for key, label in enumerate([b"1\n", b"2", b"cat"]):
            for ending, content in (("json", b"{}"), ("JPG", image), ("cls", label)):
                member = tarfile.TarInfo(f"{'long.' * 25}/{key}.{ending}")
                member.size, member.mtime = len(content), 1.5
                tar.addfile(member, io.BytesIO(content))
    (row,) = user.run(data="one.tar", mode="input", readers=2)
    assert run_of(user, row)["input"]["left_out"] == {
        f"{user.folder}/one.tar: {'long.' * 25}/2": 'its .cls is "cat", not a whole number'
    }


@pytest.mark.parametrize(
    ("names", "left_out"),
    [
        ("shot.1.jpg shot.1.cls shot.2.jpg shot.2.cls", []),
        ("cat.a.cls cat.a.jpg cat.b.cls cat.b.jpg", []),
        ("1.input.jpg 1.output.cls 2.cam0.jpg 2.cls", []),
        ("shot.1.cls shot.1.jpg shot.2.jpg shot.3.cls shot.3.jpg", ["shot.2"]),
        ("1.jpg 1.cls 1.mask.png 2.jpg 2.cls", ["1"]),
    ],
)
def test_tar_members_with_dots_in_their_names_stay_apart(user, names, left_out):
    image = next(generate(user, images=1).rglob("*.JPEG")).read_bytes()
    labels = iter([b"2", b"1"])
    with tarfile.open(user.folder / "one.tar", "w") as tar:
        for name in names.split():
            content = next(labels) if name.endswith("cls") else image
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    # Only the first sample's label is too large for two classes.
    fits, narrow = user.run(status=1, data="one.tar", mode="input", readers=1, num_classes=[3, 2])
    assert "has the label 2" in narrow["reason"]
    account = run_of(user, fits)["input"]
    assert [name.split(": ")[1] for name in account.get("left_out", {})] == left_out
    assert account["skipped"] == {}


def test_memory_does_not_grow_with_a_shard(user):
    (shard,) = generate(user, format="tfrecord").iterdir()
    (user.folder / "large.tfrecord").write_bytes(shard.read_bytes() * 100)
    small, large = user.run(data=["data", "large.tfrecord"], mode="input", num_batches=300)
    assert float(large["peak_memory_mb"]) < float(small["peak_memory_mb"]) + 10


@pytest.mark.parametrize(
    ("keys", "status", "cause"),
    [
        ({"data": "absent"}, "unavailable", "absent: No such file"),
        ({"data": "$UNSET_NAME/x"}, "unavailable", "UNSET_NAME, which is not set"),
        ({"data": "data/train/n00000000"}, "unavailable", "has no data"),
        ({"data": "data", "num_classes": 2}, "failed", "has the label 2"),
        ({"data": "empty.tar"}, "failed", "empty.tar: byte 0: it holds no images"),
    ],
)
def test_data_that_cannot_serve_says_why(user, keys, status, cause):
    generate(user)
    user.write("empty.tar", "")
    (row,) = user.run(status=1, **keys)
    assert (row["status"], cause in row["reason"]) == (status, True), row["reason"]


def test_train_reads_a_data_dir(user):
    generate(user)
    done = user("train", "--model=lenet", "--device=cpu", "--data_dir=data", "--num_batches=2")
    assert "Dataset:     imagenet\n" in done.stdout
    assert "decoding" in done.stderr
    assert "does not exist" in user("train", "--data_dir=absent", status=2).stderr


def test_dataset_overwrites_nothing(user):
    user.write("data/mine", "kept")
    assert "not empty" in user("dataset", "data", status=2).stderr


def test_readers_take_the_cores_that_training_leaves(user, two_cores):
    generate(user)
    (row,) = user.run(data="data", devices={"device": "cpu", "cores": 1})
    settings = json.loads((user.folder / "out/cells" / row["cell"] / "job.json").read_text())[
        "settings"
    ]
    assert settings["reader_cpus"]
    assert settings["pools"][0][0] not in settings["reader_cpus"]


def test_a_command_gets_its_data_as_one_word_or_is_refused(user):
    toolchain = {"engine": "command", "pattern": r"rate (\d+)", "command": "echo rate 5"}
    done = user("run", user.matrix(data="x", toolchains={"mine": toolchain}), status=2)
    assert "would ignore data" in done.stderr
    toolchain["command"] = "set -- {data}; echo rate $#"
    (row,) = user.run(data="a b; echo rate 9", toolchains={"mine": toolchain})
    assert float(row["images_per_second"]) == 1
