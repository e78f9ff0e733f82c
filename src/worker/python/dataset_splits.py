"""Deals the samples of the splits of `data` out in the native engine's order."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_layouts import find_training, find_validation
from data_listing import Listing
from job import Invalid, Unavailable
from network import FIRST_MIX, GOLDEN, SECOND_MIX, WORD
from pixel_tables import PixelTable
from shard_readers import (
    Record,
    Unusable,
    image_file,
    is_gzipped_tfrecord,
    shard_records,
    tfrecords,
)
from tar_readers import mix_class_tars, tar_records

FEWEST_CLASSES = 32  # in a share of class tars
MOST_COUNTED_BYTES = 64 << 20


def mix(seed: int) -> int:
    """SplitMix64, of one number."""
    z = (seed + GOLDEN) % WORD
    z = (z ^ z >> 30) * FIRST_MIX % WORD
    z = (z ^ z >> 27) * SECOND_MIX % WORD
    return z ^ z >> 31


class Random:
    """The native engine's."""

    def __init__(self, seed: int) -> None:
        self.counter = mix(seed)

    def between(self, low: float, high: float) -> float:
        self.counter += 1
        return low + (high - low) * (mix(self.counter - 1) >> 32) / 2**32


class Split:
    """Its parts are shards, the tars of classes, single images, or the rows of a table."""

    def __init__(self, listing: Listing, seed: int, table: PixelTable | None = None) -> None:
        self.listing, self.table = listing, table
        self.has_shards = listing.format != "folder"
        self.format = table.format if table else listing.format
        self.file_count = table.files if table else 1 if listing.archive else len(listing.parts)
        self.order = order = list(range(len(table.labels if table else listing.parts)))
        start = mix(seed)
        for size in range(len(order), 1, -1):
            other = mix(start + size) % size
            order[size - 1], order[other] = order[other], order[size - 1]

    def share_count(self, readers: int) -> int:
        """Into how many shares a pass is cut. Each has one part, or many class tars."""
        if self.format != "class_tars":
            return len(self.order)
        most = max(1, len(self.order) // FEWEST_CLASSES)
        return max(shares for shares in range(1, most + 1) if readers % shares == 0)

    def part_at(self, position: int) -> int:
        count = len(self.order)
        chance = mix(position // count)
        factor = next(f for f in itertools.count(chance % count) if math.gcd(f, count) == 1)
        return self.order[(position * factor + (chance >> 32)) % count]

    def records_at(self, position: int, shares: int) -> Iterator[Record]:
        """Positions go on without end, and each pass deals the parts out in another order."""
        if self.table:
            return iter([self.table.record(self.part_at(position))])
        if self.format == "class_tars":
            count, (passes, share) = len(self.order), divmod(position, shares)
            parts = [self.part_at(passes * count + place) for place in range(share, count, shares)]
            return mix_class_tars(self.listing, parts, Random(position).between)
        part = self.listing.parts[self.part_at(position)]
        path = self.listing.file_of(part)
        if not self.has_shards:
            return iter([image_file(path, part.label)])
        return shard_records(path, tfrecords if self.format == "tfrecord" else tar_records)

    def stream(self, index: int, count: int, once: bool) -> Iterator[Record]:
        """For one of `count` readers, who take shares in turn, or records if shares are too few."""
        shares = self.share_count(count)
        stride = min(count, shares) if self.has_shards else count
        turn, first = divmod(index, stride)
        positions = range(first, shares if once else WORD, stride)
        records = itertools.chain.from_iterable(self.records_at(at, shares) for at in positions)
        return itertools.islice(records, turn, None, (count - 1 - first) // stride + 1)

    def count_samples(self) -> int:
        """As the native engine does, it counts corrupt images, but not a shard's lost end."""
        if not self.has_shards:
            return len(self.order)
        return sum(not record.is_lost for record in self.stream(0, 1, once=True))

    def layout_in_words(self) -> str:
        if self.format == "folder":
            return "a folder for each class"
        if self.format == "class_tars":
            return "a tar of class tars" if self.listing.archive else "a tar for each class"
        kind = "TFRecord" if self.format == "tfrecord" else "WebDataset"
        if kind == "TFRecord" and is_gzipped_tfrecord(self.listing.file_of(self.listing.parts[0])):
            kind = "gzipped TFRecord"
        return f"{self.file_count} {kind} shard{'s' * (self.file_count != 1)}"

    def is_quickly_read(self) -> bool:
        total = 0
        for part in self.listing.parts:
            with contextlib.suppress(OSError):  # which a reader reports
                total += part.size or os.path.getsize(self.listing.file_of(part))
            if total > MOST_COUNTED_BYTES:
                return False
        return True

    def contents(self) -> dict[str, Any]:
        """For the `input` of `timed_end`. It reads small shards through, and no others."""
        if self.table:
            classes = len(set(self.table.labels))
            return {"layout": self.table.layout, "images": len(self.order), "classes": classes}
        listing = self.listing
        found: dict[str, Any] = {"layout": self.layout_in_words()}
        labels = {part.label for part in listing.parts if listing.has_classes()}
        if not self.has_shards:
            found["images"] = len(self.order) + listing.other_images
        elif self.is_quickly_read():
            found["images"] = 0
            for record in self.stream(0, 1, once=True):
                with contextlib.suppress(Unusable):
                    labels.add(record.load()[1])
                    found["images"] += 1
        if "images" in found or listing.has_classes():
            found["classes"] = len(labels)
        return found


class Dataset:
    def __init__(self, name: str, seed: int, validates: bool) -> None:
        self.validation: Split | None = None
        try:
            found = find_training(Path(os.path.abspath(name)))
            if isinstance(found, Listing):
                self.training = Split(found, seed)
                if validates:
                    self.validation = Split(find_validation(found), 0)
            else:
                table = found.read_training()
                self.training = Split(Listing(found.folder), seed, table)
                if validates:
                    self.validation = Split(
                        Listing(found.folder), 0, alike(found.read_validation(), table)
                    )
        except OSError as error:
            raise Unavailable(
                f"cannot read the data in {error.filename}: {error.strerror}"
            ) from None


def alike(validation: PixelTable, training: PixelTable) -> PixelTable:
    if validation.shape != training.shape:
        sizes = [f"{one.shape[1]}x{one.shape[2]}" for one in (validation, training)]
        raise Invalid(
            f"the images of {validation.sources[0][0]} have {sizes[0]} pixels, and those of the "
            f"training split {sizes[1]}"
        )
    return validation
