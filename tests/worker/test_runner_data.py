"""The PyTorch runner's readers of data sets, which need no framework."""

import gzip
import random
import sys

import pytest
from learnable import write_idx


@pytest.fixture(autouse=True)
def runners(user, monkeypatch):
    monkeypatch.syspath_prepend(user.root / "src/worker/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def generate(user, name, images, format):
    user("dataset", name, "--images", images, "--num_classes=3", "--format", format)
    return user.folder / name


def read_all(split):
    """The samples by name, and the faults by name."""
    from shard_readers import Unusable

    samples, faults = {}, {}
    for record in split.stream(0, 1, once=True):
        try:
            samples[record.name] = record.load()
        except Unusable as fault:
            faults[record.name] = str(fault)
    return samples, faults


def damage(content, chance):
    at = chance.choice([chance.randrange(40), chance.randrange(len(content))]) % len(content)
    flipped = bytes([content[at] ^ chance.randrange(1, 256)]) + content[at + 1 :]
    return content[:at] + chance.choice([b"", flipped])


def test_the_checksum_is_crc32c_at_every_length():
    from crc32c import crc32c

    assert crc32c(b"123456789") == 0xE3069283
    content, crc = random.Random(0).randbytes(1100), 0xFFFFFFFF
    for length, byte in enumerate(content):
        assert crc32c(content[:length]) == crc ^ 0xFFFFFFFF
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)


@pytest.mark.parametrize("format", ["folder", "tfrecord", "webdataset"])
def test_readers_meet_each_sample_once_and_damage_is_named(user, format):
    from dataset_splits import Dataset

    folder = generate(user, "data", 5, format)
    split = Dataset(folder, 0, validates=False).training
    samples, faults = read_all(split)
    assert (split.format, split.count_samples(), len(samples), faults) == (format, 5, 5, {})
    assert all(image.startswith(b"\xff\xd8") for image, _ in samples.values())
    for count in (2, 3, 7):
        shares = [split.stream(index, count, once=True) for index in range(count)]
        assert sorted(record.name for share in shares for record in share) == sorted(samples)
    if format == "folder":
        return
    (shard,) = folder.iterdir()
    content, chance = shard.read_bytes(), random.Random(1)
    for _ in range(15):
        shard.write_bytes(changed := damage(content, chance))
        left, faults = read_all(split)
        assert left or faults
        if format == "tfrecord":
            assert faults and left.items() < samples.items()
        elif len(changed) == len(content):
            assert faults or len(left) == 5


def test_the_validation_split_is_found_by_its_name(user):
    from dataset_splits import Dataset
    from job import Unavailable

    for name in ("a/set-train-0.tar", "a/set-val-0.tar", "a/set-test-0.tar", "b/train/x/1.jpg"):
        user.write(name, "")
    for name in ("b/train/y/1.jpg", "b/valid/y/2.jpg"):
        user.write(name, "x")
    shards = Dataset(user.folder / "a", 0, validates=True)
    parts = shards.training.listing.parts + shards.validation.listing.parts
    assert [part.name for part in parts] == ["set-train-0.tar", "set-val-0.tar"]
    for path in ("b", "b/train"):
        samples, _ = read_all(Dataset(user.folder / path, 0, validates=True).validation)
        assert list(samples.values()) == [(b"x", 1)]
    user.write("b/valid/z/3.jpg", "")
    with pytest.raises(Unavailable, match="z is not one of the classes"):
        Dataset(user.folder / "b", 0, validates=True)


def test_damaged_pixel_files_are_refused_by_name(user):
    from dataset_splits import Dataset
    from job import Invalid

    folder = write_idx(user.folder / "sets/mnist/raw", training=6, validation=3)
    plain = folder / "train-images-idx3-ubyte"
    content = plain.read_bytes()
    plain.unlink()
    packed, chance = folder / "train-images.idx3-ubyte.gz", random.Random(2)
    packed.write_bytes(gzip.compress(content))
    dataset = Dataset(user.folder / "sets", 0, validates=True)
    assert dataset.training.table.pixels == content[16:]
    assert dataset.validation.count_samples() == 3
    cifar = user.folder / "train.bin"
    cifar.write_bytes(bytes([7, 42]) + bytes(3072))
    assert Dataset(cifar, 0, validates=False).training.table.labels == bytes([42])
    for path, whole in (
        (packed, content),
        (packed, packed.read_bytes()),
        (cifar, cifar.read_bytes()),
    ):
        refusals = 0
        for _ in range(100):
            path.write_bytes(damage(whole, chance))
            try:
                table = Dataset(path, 0, validates=False).training.table
                assert len(table.pixels) == (3072 if path == cifar else len(content) - 16)
            except Invalid as error:
                assert str(path) in str(error)
                refusals += 1
        assert refusals > 30
