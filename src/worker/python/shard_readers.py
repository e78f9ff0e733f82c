"""Walks through image files and TFRecord shards, as src/engine/data does."""

from __future__ import annotations

import contextlib
import gzip
import itertools
import os
import stat
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from crc32c import crc32c
from data_files import image_format

MOST_SAMPLE_BYTES = 1 << 28  # no image is this large, so a length beyond it is damage
HEAD_BYTES = 12
GZIP_MAGIC = b"\x1f\x8b"
REST_IS_LOST = "so the rest of the shard is lost"


class Unusable(Exception):
    """What costs one image, or the rest of one shard."""


class Corrupt(Unusable):
    pass


class LeftOut(Unusable):
    """Nothing is damaged, but the image has no label, or a format that is not decoded."""


class Record(NamedTuple):
    """A sample that is read only if it is wanted, and before the next record is asked for."""

    name: str
    load: Callable[[], tuple[bytes, int]]  # the image as it is stored, and its label
    is_lost: bool = False  # stands for the unreadable rest of a shard


def lost(name: str, fault: Unusable) -> Record:
    def load() -> tuple[bytes, int]:
        raise fault

    return Record(name, load, is_lost=True)


class OpenFile:
    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> OpenFile:
        try:
            self.descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe would block
        except OSError as error:
            raise Corrupt(f"cannot open it: {error.strerror}") from None
        about = os.fstat(self.descriptor)
        self.size = about.st_size
        if not stat.S_ISREG(about.st_mode):
            self.__exit__()
            raise Corrupt("it is not a plain file")
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)

    def read(self, start: int, count: int) -> bytes:
        if count > MOST_SAMPLE_BYTES:
            raise Corrupt(f"{count} bytes are too many for an image")
        content = b""
        try:
            while len(content) < count:
                piece = os.pread(self.descriptor, count - len(content), start + len(content))
                if not piece:
                    raise Corrupt("the file is cut short")
                content += piece
        except OSError as error:
            raise Corrupt(str(error.strerror)) from None
        return content


def image_file(path: str, label: int) -> Record:
    def load() -> tuple[bytes, int]:
        with OpenFile(path) as file:
            return file.read(0, file.size), label

    return Record(path, load)


def masked_crc(content: bytes) -> bytes:
    crc = crc32c(content)
    return struct.pack("<I", (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF)


def varint_at(message: memoryview, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise Corrupt("it is not a tf.train.Example")


def fields(message: memoryview, number: int) -> Iterator[memoryview]:
    """Of a protocol buffer. A varint gives its own bytes, so packed and plain lists read alike."""
    at = 0
    while at < len(message):
        tag, start = varint_at(message, at)
        wire_type = tag & 7
        if wire_type == 0:
            at = varint_at(message, start)[1]
        elif wire_type == 2:
            length, start = varint_at(message, start)
            at = start + length
        else:
            at = start + {1: 8, 5: 4}.get(wire_type, len(message) + 1)
        if at > len(message):
            raise Corrupt("it is not a tf.train.Example")
        if tag >> 3 == number:
            yield message[start:at]


def first_value(example: memoryview, keys: list[str], list_number: int) -> memoryview:
    """Empty if it has none of these keys."""

    def first(message: memoryview, *numbers: int) -> memoryview:
        for number in numbers:
            message = next(fields(message, number), message[:0])
        return message

    entries = list(fields(first(example, 1), 1))
    for key, entry in itertools.product(keys, entries):
        if first(entry, 1) == key.encode() and (value := first(entry, 2, list_number, 1)):
            return value
    return example[:0]


def load_example(read: Callable[[], bytes]) -> tuple[bytes, int]:
    content = read()
    if masked_crc(content[:-4]) != content[-4:]:
        raise Corrupt("its checksum is wrong")
    example = memoryview(content)[:-4]
    if not (image := first_value(example, ["image/encoded"], 1)):
        image = first_value(example, ["image"], 1)
        if not image_format(bytes(image[:32])):
            raise LeftOut("it has no image/encoded, and no JPEG or PNG in `image`")
    if not (number := first_value(example, ["image/class/label", "label", "class"], 3)):
        raise LeftOut("it has no image/class/label, `label` or `class`")
    label, _ = varint_at(number, 0)
    return bytes(image), (label + (1 << 63)) % (1 << 64) - (1 << 63)


def is_record_head(head: bytes) -> bool:
    return len(head) == HEAD_BYTES and masked_crc(head[:8]) == head[8:]


def compression_magic(file: OpenFile) -> bytes:
    """Empty for a plain shard, whose first length may start with any bytes."""
    start = file.read(0, min(HEAD_BYTES, file.size))
    return b"" if is_record_head(start) else start[:2]


def is_gzipped_tfrecord(path: str) -> bool:
    try:
        with OpenFile(path) as file:
            return compression_magic(file) == GZIP_MAGIC
    except Corrupt:
        return False


def tfrecords(file: OpenFile) -> Iterator[Record]:
    packing = compression_magic(file)
    if packing == b"\x78\x9c":
        raise LeftOut("it is compressed with ZLIB, and only GZIP is read")
    with gzip.open(file.path) if packing == GZIP_MAGIC else contextlib.nullcontext() as packed:
        at = 0

        def take(count: int) -> tuple[int, Callable[[], bytes]]:
            """How many of the next bytes there are, and how to get them."""
            nonlocal at
            if packed is None:
                count = min(count, file.size - at)
                at += count
                return count, partial(file.read, at - count, count)
            try:
                content = packed.read(count)
            except (OSError, EOFError, zlib.error):
                raise Corrupt(f"its gzip stream is damaged or cut short, {REST_IS_LOST}") from None
            return len(content), lambda: content

        for number in itertools.count(1):
            name = f"{file.path}: record {number}"
            try:
                if not (head := take(HEAD_BYTES)[1]()):
                    return
                length = int.from_bytes(head[:8], "little")
                if len(head) == HEAD_BYTES and (
                    not is_record_head(head) or length > MOST_SAMPLE_BYTES
                ):
                    raise Corrupt(f"its length is damaged, {REST_IS_LOST}")
                size, read = take(length + 4 if len(head) == HEAD_BYTES else 0)
                if size < length + 4:
                    raise Corrupt("the file is cut short")
            except Corrupt as fault:
                yield lost(name, fault)
                return
            yield Record(name, partial(load_example, read))


def shard_records(path: str, walk: Callable[[OpenFile], Iterator[Record]]) -> Iterator[Record]:
    """Never none, so that a reader of empty shards does not go round in silence."""
    try:
        with OpenFile(path) as file:
            records = walk(file)
            yield next(records, lost(path, LeftOut("it holds no images")))
            yield from records
    except Unusable as fault:
        yield lost(path, fault)
