"""Finds and reads IDX files and CIFAR's files, whose raw pixels are held in memory."""

from __future__ import annotations

import contextlib
import gzip
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from cifar_pickles import unpickle_cifar
from data_files import names_in
from job import Invalid, Unavailable
from shard_readers import Record

MOST_TABLE_BYTES = 4 << 30
LONGEST_SIDE = 4096
TRAINING_IMAGES = "train-images-idx3-ubyte"
CIFAR_SHAPE = (3, 32, 32)
Read = Callable[[int], bytearray]  # gives fewer bytes only at the end


class PixelTable(NamedTuple):
    format: str
    layout: str  # in words
    files: int
    shape: tuple[int, int, int]  # channels, height and width, which is also the order of the bytes
    pixels: bytearray
    labels: bytearray
    sources: list[tuple[Path, int]]  # each file of labels, after the number of its first image

    def record(self, index: int) -> Record:
        path, first = next(source for source in reversed(self.sources) if source[1] <= index)
        size = len(self.pixels) // len(self.labels)
        image = bytes(self.pixels[index * size : (index + 1) * size])
        return Record(f"{path}: image {index - first + 1}", lambda: (image, self.labels[index]))


@contextlib.contextmanager
def unpacked(path: Path) -> Iterator[Read]:
    """Reads piece by piece, so that a wrong count takes no more memory than there is content."""
    try:
        with path.open("rb") as plain:
            file = gzip.GzipFile(fileobj=plain) if plain.peek(2)[:2] == b"\x1f\x8b" else plain

            def read(count: int) -> bytearray:
                content = bytearray()
                while piece := file.read(min(count - len(content), 1 << 20)):
                    content += piece
                return content

            yield read
    except (OSError, EOFError, zlib.error) as error:
        raise Invalid(f"cannot read {path}: {error}") from None


def read_idx_array(path: Path, rank: int, what: str) -> tuple[tuple[int, ...], bytearray]:
    with unpacked(path) as read:
        header = read(4 + 4 * rank)
        if len(header) >= 4 and header[:4] != bytes([0, 0, 8, rank]):
            raise Invalid(
                f"{path} is not an IDX file of {what}: it starts with {header[:4].hex(' ')}, "
                f"and not with 00 00 08 {rank:02x}"
            )
        if len(header) < 4 + 4 * rank:
            raise Invalid(f"{path} is cut short within its header")
        count, *sides = sizes = struct.unpack(f">{rank}I", header[4:])
        if count == 0:
            raise Invalid(f"{path} holds no {what}")
        if not all(0 < side <= LONGEST_SIDE for side in sides):
            raise Invalid(
                f"{path} has images of {sides[0]}x{sides[1]} pixels, and a side must have from 1 "
                f"to {LONGEST_SIDE}"
            )
        if math.prod(sizes) > MOST_TABLE_BYTES:
            raise Invalid(f"{path} counts {count} {what}, which are more than the limit of 4 GiB")
        content = read(math.prod(sizes))
        if (held := len(content) // math.prod(sides)) < count:
            raise Invalid(
                f"{path} is cut short: its header counts {count} {what}, and it holds {held}"
            )
        if read(1):  # which also reaches the checksum of a gzipped file
            raise Invalid(f"{path} goes on after the {count} {what} that its header counts")
    return sizes, content


def read_idx(images: Path, labels: Path) -> PixelTable:
    (count, height, width), pixels = read_idx_array(images, 3, "images")
    _, classes = read_idx_array(labels, 1, "labels")
    if len(classes) != count:
        raise Invalid(f"{images} counts {count} images, but {labels} counts {len(classes)} labels")
    return PixelTable("idx", "IDX files", 2, (1, height, width), pixels, classes, [(labels, 0)])


def empty_cifar(version: str, files: list[Path], classes: int) -> PixelTable:
    layout = f"the {version} version of CIFAR-{classes}"
    return PixelTable("cifar", layout, len(files), CIFAR_SHAPE, bytearray(), bytearray(), [])


def read_cifar(files: list[Path], classes: int) -> PixelTable:
    table = empty_cifar("binary", files, classes)
    label_bytes = 2 if classes == 100 else 1  # the coarse label comes first
    size = label_bytes + math.prod(CIFAR_SHAPE)
    for path in files:
        table.sources.append((path, len(table.labels)))
        count, stored = 0, len(table.pixels) + path.stat().st_size
        with unpacked(path) as read:
            while record := read(size):
                count += 1
                if max(stored, len(table.pixels)) > MOST_TABLE_BYTES:
                    raise Invalid(f"{path} takes the images past the limit of 4 GiB")
                if len(record) < size:
                    raise Invalid(
                        f"{path} is cut short, or is no binary file of CIFAR-{classes}: "
                        f"image {count} has {len(record)} of {size} bytes"
                    )
                if (label := record[label_bytes - 1]) >= classes:
                    raise Invalid(
                        f"{path} is not a binary file of CIFAR-{classes}: "
                        f"image {count} has the label {label}"
                    )
                table.labels.append(label)
                table.pixels.extend(record[label_bytes:])
        if count == 0:
            raise Invalid(f"{path} holds no images")
    return table


def read_pickled_cifar(files: list[Path], classes: int) -> PixelTable:
    table = empty_cifar("Python", files, classes)
    for path in files:
        if len(table.pixels) + path.stat().st_size > MOST_TABLE_BYTES:
            raise Invalid(f"{path} takes the images past the limit of 4 GiB")
        try:
            pixels, labels = unpickle_cifar(path.read_bytes(), classes)
        except ValueError as error:
            raise Invalid(f"{path} is not a Python file of CIFAR-{classes}: {error}") from None
        table.sources.append((path, len(table.labels)))
        table.pixels.extend(pixels)
        table.labels.extend(labels)
    return table


def idx_key(name: str) -> str:
    """One spelling for all the names under which an IDX file goes round."""
    return name.lower().replace(".idx", "-idx").removesuffix(".gz")


def idx_files_in(folder: Path) -> dict[str, Path]:
    """By key. Kaggle puts each in a folder of its name, and a plain file sorts before its .gz."""
    files: dict[str, Path] = {}
    for name in names_in(folder):
        if (key := idx_key(name)).endswith("-ubyte"):
            path = folder / name
            for file in [path / inner for inner in names_in(path)] if path.is_dir() else [path]:
                if idx_key(file.name) == key and file.is_file():
                    files.setdefault(key, file)
    return files


class PixelFiles(NamedTuple):
    folder: Path
    training: list[Path]
    cifar_classes: int  # or 0 for IDX

    def is_pickled(self) -> bool:
        return self.cifar_classes > 0 and self.training[0].suffix != ".bin"

    def read_cifar_split(self, files: list[Path]) -> PixelTable:
        return (read_pickled_cifar if self.is_pickled() else read_cifar)(files, self.cifar_classes)

    def read_training(self) -> PixelTable:
        if self.cifar_classes:
            return self.read_cifar_split(self.training)
        return self.read_idx_split("train")

    def read_validation(self) -> PixelTable:
        if not self.cifar_classes:
            return self.read_idx_split("t10k", "test")
        name = "test_batch" if self.cifar_classes == 10 else "test"
        file = self.folder / (name + self.training[0].suffix)
        if not file.is_file():
            raise Unavailable(f"{self.folder} has no validation split: {file.name} is missing")
        return self.read_cifar_split([file])

    def read_idx_split(self, *words: str) -> PixelTable:
        own = idx_key(self.training[0].name)
        prefix = own.removesuffix(TRAINING_IMAGES)  # as EMNIST has
        files = {**idx_files_in(self.folder), own: self.training[0]}
        for word in words:
            if images := files.get(f"{prefix}{word}-images-idx3-ubyte"):
                if (labels := f"{prefix}{word}-labels-idx1-ubyte") not in files:
                    raise Unavailable(f"{images} has no labels: {labels} is missing")
                return read_idx(images, files[labels])
        raise Unavailable(
            f"{self.folder} has no validation split: "
            f"{prefix}{words[0]}-images-idx3-ubyte is missing"
        )


def sets_in(folder: Path) -> Iterator[PixelFiles]:
    for key, path in idx_files_in(folder).items():
        if key.endswith(TRAINING_IMAGES):
            yield PixelFiles(folder, [path], 0)
    batches = sorted(path for path in folder.glob("data_batch_*") if path.is_file())
    for ending in ".bin", "":
        if own := [path for path in batches if path.suffix == ending]:
            yield PixelFiles(folder, own, 10)
    if (folder / "train.bin").is_file():
        yield PixelFiles(folder, [folder / "train.bin"], 100)
    if (folder / "train").is_file() and any((folder / name).exists() for name in ("meta", "test")):
        yield PixelFiles(folder, [folder / "train"], 100)


def find_pixel_files(path: Path) -> PixelFiles | None:
    """`path` is a training file, or a folder with a set in it or at most two folders below."""
    if path.is_file():
        folder = (
            path.parent.parent if idx_key(path.parent.name) == idx_key(path.name) else path.parent
        )
        if idx_key(path.name).endswith(TRAINING_IMAGES):
            return PixelFiles(folder, [path], 0)
        sets = [one._replace(training=[path]) for one in sets_in(folder) if path in one.training]
        return sets[0] if sets else None
    folders = [path]
    for depth in range(3):
        if depth > 0:
            below = (folder / name for folder in folders for name in names_in(folder))
            folders = [folder for folder in below if folder.is_dir()]
        sets = [one for folder in folders for one in sets_in(folder)]
        if len(sets) == 2 and sets[0].cifar_classes == sets[1].cifar_classes:
            # The two versions of CIFAR have the same images.
            sets = [one for one in sets if not one.is_pickled()] or sets
        if len(sets) > 1:
            raise Unavailable(
                f"{path} has several data sets, such as {sets[0].training[0]} and "
                f"{sets[1].training[0]}; name one as `data`"
            )
        if sets:
            return sets[0]
    return None
