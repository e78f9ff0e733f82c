"""Sorts the shards and tars of a folder by what they hold, as src/engine/data/archives.cpp does."""

from __future__ import annotations

import enum
import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from data_files import VALIDATION_FOLDERS, is_any_image_name, is_held_out, split_of
from data_listing import Listing, Part
from job import Unavailable
from shard_readers import Corrupt, OpenFile
from tar_readers import OUT_OF_ORDER, Pairing, TarWalk, sample_stem

PACKED_ENDINGS = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst", ".zip")
FEW, MANY, MOST = 16, 1000, 100_000  # members of a tar to look at


class Holds(enum.IntEnum):
    """In the order that `explain` prefers."""

    IMAGES, TARS, NOTHING, UNREADABLE, SAMPLES, RECORDS = range(6)


class Look(NamedTuple):
    holds: Holds
    fault: str = ""  # that keeps it from serving

    def has_images(self) -> bool:
        return self.holds not in (Holds.NOTHING, Holds.UNREADABLE)


def is_class_name(name: str) -> bool:
    """`test_tube.tar` may hold a class, but `val.tar`, `train-07.tar` and `shard-07.tar` do not."""
    stem = PurePosixPath(name).stem.lower()
    if not re.search("[0-9]", stem):
        return stem not in VALIDATION_FOLDERS
    return not split_of(stem) and "shard" not in stem


class Census(Pairing):
    """Of the members of a tar that have been seen so far."""

    def __init__(self) -> None:
        super().__init__()
        self.members = self.images = 0
        self.folders: set[str] = set()  # of the images
        self.has_captions = False  # as WebDataset shards without labels have
        self.last = ""

    def add(self, name: str) -> None:
        super().add(name)
        self.members += 1
        if is_any_image_name(name):
            self.images += 1
            self.folders.add(os.path.dirname(name))
        own, other = (one.endswith((".json", ".txt")) for one in (name, self.last))
        self.has_captions |= own != other and sample_stem(name) == sample_stem(self.last)
        self.last = name

    def is_enough(self, thoroughly: bool) -> bool:
        if self.images + self.labels == 0:
            return self.members >= MANY
        is_clear = (
            2 * self.neighbours > max(self.images, self.labels) if self.labels else not thoroughly
        )
        return self.members >= (FEW if is_clear else MOST)

    def fault(self) -> str:
        """Why images without labels are not those of one class."""
        if len(self.folders) > 1:
            return "it holds folders of images, which are read only when unpacked"
        if self.has_captions:
            return "its samples have no .cls member, so they have no labels"
        return "few of its members are images" if 2 * self.images < self.members else ""


class Archives:
    """It reads a few headers of only one tar among those whose names differ just in digits."""

    def __init__(self, root: Path, names: list[str], archive: str = "") -> None:
        self.place = Listing(root, archive=archive)
        self.looks: dict[Part, Look] = {}
        self.by_pattern: dict[str, Look] = {}
        for name in names:
            is_record = re.search(r"(-of-.*[0-9]|\.tfrec(ords?)?)(\.gz)?$", name)
            if (
                not (is_record or name.endswith((".tar", *PACKED_ENDINGS)))
                or (root / name).is_dir()
            ):
                continue
            if name.endswith(".tar"):
                self.add_tar(Part(name))
            elif name.endswith(PACKED_ENDINGS):
                self.looks[Part(name)] = Look(Holds.NOTHING, "it is compressed; unpack it first")
            else:
                self.looks[Part(name)] = Look(Holds.RECORDS)

    def add_tar(self, part: Part) -> None:
        pattern = re.sub("[0-9]", "", part.name)
        look = self.looks[part] = self.by_pattern.get(pattern) or self.look_into(part, False)
        if look.has_images():
            self.by_pattern[pattern] = look

    def look_into(self, tar: Part, thoroughly: bool) -> Look:
        census, damage = Census(), ""
        try:
            with OpenFile(self.place.file_of(tar)) as file:
                for member in TarWalk(file, tar.start, tar.size).members():
                    if member.name.endswith(".tar") and census.images + census.labels == 0:
                        return Look(Holds.TARS)
                    census.add(member.name)
                    if census.is_enough(thoroughly):
                        break
        except Corrupt as fault:
            damage = str(fault)
        if census.is_out_of_order():
            return Look(Holds.IMAGES, OUT_OF_ORDER)
        if census.neighbours:
            return Look(Holds.SAMPLES)
        if census.images:
            return Look(Holds.IMAGES, census.fault())
        holds = Holds.UNREADABLE if damage or not census.members else Holds.NOTHING
        return Look(holds, damage or "it holds no images")

    def holding(self, format: str, *kinds: Holds) -> Listing:
        parts = [part for part, look in self.looks.items() if look.holds in kinds]
        return Listing(self.place.root, format, self.place.archive, parts)

    def shards(self) -> Listing:
        """Of any split."""
        records = self.holding("tfrecord", Holds.RECORDS)
        if all(look.holds != Holds.SAMPLES for look in self.looks.values()):
            return records
        if records.parts:
            raise Unavailable(f"{self.place.root} has both TFRecord shards and .tar files")
        return self.holding("webdataset", Holds.SAMPLES, Holds.UNREADABLE)

    def unreadable(self) -> Listing:
        """Tars that may be shards whose start is damaged."""
        return self.holding("webdataset", Holds.UNREADABLE)

    def class_tars(self) -> Listing:
        """Side by side, or within one tar: whichever has the most classes."""
        found = [self.side_by_side()]
        for part in self.holding("", Holds.TARS).parts:
            if not is_held_out(part.name) or len(self.looks) == 1:
                found.append(self.within(part))
        return max(found, key=lambda listing: len(listing.parts))

    def side_by_side(self) -> Listing:
        listing = self.holding("class_tars")
        by_class = {
            PurePosixPath(part.name).stem: part
            for part, look in self.looks.items()
            if look == Look(Holds.IMAGES) and is_class_name(part.name)
        }
        classes = sorted(by_class, key=os.fsencode)
        if len(classes) < 2:
            return listing
        # Shards whose labels all come after their images start as class tars do.
        first = by_class[classes[0]]
        self.looks[first] = self.look_into(first, True)
        if self.looks[first] == Look(Holds.IMAGES):
            listing.parts = [by_class[name]._replace(label=n) for n, name in enumerate(classes)]
            listing.classes = classes
        return listing

    def within(self, outer: Part) -> Listing:
        inner = Archives(self.place.root, [], outer.name)
        tars: list[Part] = []
        try:
            with OpenFile(self.place.file_of(outer)) as file:
                for member in TarWalk(file).members():
                    if member.name.endswith(".tar"):
                        tars.append(Part(member.name, 0, member.start, member.size))
        except Corrupt:
            fault = f"it is cut short or damaged after {len(tars)} of its tars"
            self.looks[outer] = Look(Holds.TARS, fault)
            return inner.place
        for part in tars:
            inner.add_tar(part)
        folders = {os.path.dirname(part.name) for part in tars}
        listing = inner.side_by_side() if len(folders) == 1 else inner.place
        if not listing.parts:
            fault = "the tars in it are not one for each of several classes; unpack it first"
            self.looks[outer] = Look(Holds.TARS, fault)
        inner.note_unused(listing)
        return listing

    def has_images(self) -> bool:
        return any(look.has_images() for look in self.looks.values())

    def has_training_images(self) -> bool:
        return any(
            look.has_images() and not is_held_out(part.name) for part, look in self.looks.items()
        )

    def note_unused(self, listing: Listing) -> None:
        used = {
            listing.archive,
            *(part.name for part in listing.parts if listing.format != "folder"),
        }
        among_tars = listing.format in ("class_tars", "webdataset")
        for part, (holds, fault) in self.looks.items():
            held_out = is_held_out(part.name)
            if part.name in used or (held_out and holds in (Holds.SAMPLES, Holds.RECORDS)):
                continue
            # Among tars that are read, one that has images or is damaged was likely meant for use.
            if among_tars and holds != Holds.NOTHING and fault and not held_out:
                listing.leave_out(self.place.name_of(part), fault)
            else:
                listing.passed_over.append(part.name)

    def explain(self) -> str:
        """Names the likeliest archive, and why it gives no labelled images."""
        if not self.looks:
            return ""
        part = min(self.looks, key=lambda one: (is_held_out(one.name), self.looks[one].holds))
        look = (
            self.look_into(part, True)
            if self.looks[part].holds == Holds.IMAGES
            else self.looks[part]
        )
        return f"{part.name}: " + (
            look.fault
            or "its images have no labels, since it has no .cls members and is not one of several "
            "tars named for their classes"
        )
