"""The files of one split of compressed images, and how folders and lists give their labels."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from data_files import (
    VALIDATION_FOLDERS,
    decode_text,
    folders_among,
    holds_images,
    is_any_image_name,
    is_held_out,
    is_image_name,
    is_other_image_name,
    names_in,
    split_of,
)
from job import Invalid, Unavailable

MOST_NAMED = 1000
DEEPEST = 16
MOST_LIST_BYTES = 64 << 20


class Part(NamedTuple):
    """An image, a shard, or the tar of a class."""

    name: str  # below the root, or within the archive
    label: int = 0
    start: int = 0
    size: int | None = None


@dataclass
class Listing:
    root: Path
    format: str = "folder"
    archive: str = ""  # the tar that holds all parts, if any
    parts: list[Part] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)  # by label, where names give the labels
    other_images: int = 0  # of the classes, in formats that are not decoded
    left_out: dict[str, str] = field(default_factory=dict)
    more_left_out: int = 0  # than `left_out` names
    passed_over: list[str] = field(default_factory=list)

    def has_classes(self) -> bool:
        return self.format in ("folder", "class_tars")

    def file_of(self, part: Part) -> str:
        return os.path.join(self.root, self.archive or part.name)

    def name_of(self, part: Part) -> str:
        return self.file_of(part) + (f": {part.name}" if self.archive else "")

    def leave_out(self, name: str | Path, why: str) -> None:
        if len(self.left_out) < MOST_NAMED:
            self.left_out.setdefault(str(name), why)
        else:
            self.more_left_out += 1


def refuse_a_split(root: Path, prefix: str, folders: list[str]) -> None:
    """Taking such a folder for a class, or for a part of one, would give wrong labels."""
    for name in folders if split_of(root.name) != "train" else ():
        path = root / prefix / name
        if (
            split_of(name) == "train"
            and (name == "train" or any(map(is_held_out, folders)))
            and (prefix or not holds_images(path))
        ):
            raise Unavailable(
                f"{root} has no folder for each class, but {path} looks like a training split; "
                "name that as `data`"
            )


def list_images(listing: Listing, folder: str, label: int) -> None:
    path = listing.root / folder
    if folder.count("/") >= DEEPEST:
        raise Unavailable(
            f"{path} lies more than {DEEPEST} folders deep; does a link go round in a circle?"
        )
    names = names_in(path)
    images = [Part(f"{folder}/{name}", label) for name in names if is_image_name(name)]
    listing.parts += images
    for name in filter(is_other_image_name, names):
        listing.other_images += 1
        ending = name[name.rfind(".") :]
        listing.leave_out(path / name, f"its ending is {ending}, and only JPEG and PNG are decoded")
    folders = folders_among(path, names)
    if not images:
        refuse_a_split(listing.root, folder, folders)
    for name in folders:
        list_images(listing, f"{folder}/{name}", label)


def list_class_folders(root: Path, names: list[str], beside_archives: bool) -> Listing:
    """With their images at any depth, as torchvision's ImageFolder has it."""
    listing = Listing(root, classes=folders_among(root, names))
    refuse_a_split(root, "", listing.classes)
    for label, folder in enumerate(listing.classes):
        if folder in VALIDATION_FOLDERS and (beside_archives or not holds_images(root / folder)):
            listing.passed_over.append(folder)
        else:
            list_images(listing, folder, label)
    for name in filter(is_any_image_name, names):
        listing.leave_out(root / name, "it lies in no folder of a class, so it has no label")
    return listing


def list_by_labels(folder: Path, file: Path, classes: list[str]) -> Listing:
    """Each line of `file` has an image's name, with or without its ending, and a class."""
    if file.stat().st_size > MOST_LIST_BYTES:
        raise Invalid(f"{file}: the file is larger than the limit of 64 MiB")
    names = list(filter(is_any_image_name, names_in(folder)))
    images = {key: name for name in names for key in (name, name.rpartition(".")[0])}
    known = {name: label for label, name in enumerate(classes)}
    listing = Listing(folder, classes=classes)
    labels: dict[str, int] = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", decode_text(file.read_bytes())), 1):
        words = [*re.findall('[^ \t,;|"\xa0]+', line), "", ""]
        at = next((at for at, word in enumerate(words) if word in images), 0)
        # Other columns may come first. Then the class follows the name, or else starts the line.
        image, kind = words[at], words[at + 1 if at == 0 or words[at + 1] in known else 0]
        if image not in images:  # without a class it is a heading or a note
            if kind in known:
                listing.leave_out(
                    f"{folder}/{image}", "it is in the list of labels, but not in the folder"
                )
        elif kind not in known:
            raise Invalid(
                f'''{file}: line {number}: "{kind}" is not one of the training split's classes'''
            )
        elif (first := labels.setdefault(images[image], known[kind])) != known[kind]:
            raise Invalid(
                f'{file}: line {number}: {image} has the class "{kind}", and on an earlier line '
                f'"{classes[first]}"'
            )
    if not labels:
        raise Invalid(f"{file} has no line with the name of an image in {folder}")
    for name in names:
        if name in labels:
            listing.parts.append(Part(name, labels[name]))
        else:
            listing.leave_out(folder / name, f"{file.name} gives it no label")
    return listing
