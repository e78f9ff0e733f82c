"""Finds the splits of a data set. src/engine/data/layouts.cpp must find the same."""

from __future__ import annotations

from pathlib import Path

from data_archives import Archives
from data_files import (
    VALIDATION_FOLDERS,
    folders_among,
    holds_images,
    is_held_out,
    names_in,
    split_of,
)
from data_listing import Listing, Part, list_by_labels, list_class_folders
from job import Unavailable
from pixel_tables import PixelFiles, find_pixel_files

TRAINING_FOLDERS = ("train", "ILSVRC/Data/CLS-LOC/train", "Data/CLS-LOC/train")


def training_folder(folder: Path) -> Path:
    """Goes down to `train`, also where Kaggle's ImageNet has it, and through an only folder."""
    for _ in range(4):
        for below in TRAINING_FOLDERS:
            if (folder / below).is_dir():
                # Some data sets have a class of that name.
                is_class = folder.name == "train" and holds_images(folder / below)
                return folder if is_class else folder / below
        names = names_in(folder)
        folders = folders_among(folder, names)
        if (
            len(folders) != 1
            or holds_images(folder / folders[0])
            or Archives(folder, names).has_images()
        ):
            break
        folder /= folders[0]
    return folder


def first_split(shards: Listing, *splits: str) -> list[Part]:
    chosen = ([part for part in shards.parts if split_of(part.name) == split] for split in splits)
    return next(filter(None, chosen), [])


def training_shards(shards: Listing) -> Listing:
    shards.parts = first_split(shards, "train", "") or shards.parts
    return shards


def class_folders_or_tars(root: Path, names: list[str], archives: Archives) -> Listing:
    """Where both are there, as while ImageNet is being unpacked, those with more classes."""
    tars, folders = archives.class_tars(), folders_among(root, names)
    if len(folders) >= len(tars.parts):
        images = list_class_folders(root, names, archives.has_training_images())
        if images.parts or not tars.parts:
            return images
    tars.passed_over += [name for name in folders if not is_held_out(name)]
    return tars


def why_empty(found: Listing, archives: Archives) -> str:
    if found.left_out and (found.other_images or not archives.has_images()):
        count = len(found.left_out) + found.more_left_out
        images = "only image is" if count == 1 else f"{count} images are all"
        return f"its {images} left out, such as {': '.join(min(found.left_out.items()))}"
    return archives.explain() or (
        "no folder of JPEG files for each class, no TFRecord shards such as train-00000-of-01024, "
        "no .tar files, no train-images-idx3-ubyte, and no data_batch_1 or other file of CIFAR"
    )


def find_training(path: Path) -> Listing | PixelFiles:
    single = path.is_file()
    root = path.parent if single else training_folder(path)
    names = [path.name] if single else names_in(root)
    archives = Archives(root, names)
    found = training_shards(archives.shards())
    if not found.parts or (is_held_out(found.parts[0].name) and archives.has_training_images()):
        # Raw pixels may share a folder with other downloads, whose images lie deeper.
        has_own = archives.has_training_images() or any(
            holds_images(root / name) for name in folders_among(root, names)
        )
        if not has_own and (pixels := find_pixel_files(path)):
            return pixels
        found = class_folders_or_tars(root, names, archives)
    if not found.parts:
        if pixels := find_pixel_files(path):
            return pixels
        if archives.has_images() or found.left_out or not archives.unreadable().parts:
            raise Unavailable(f"{path} has no data: {why_empty(found, archives)}")
        found = training_shards(archives.unreadable())
    archives.note_unused(found)
    return found


def validation_shards_in(folder: Path, format: str) -> Listing:
    names = [
        name
        for name in names_in(folder)
        if split_of(name) != "train" and name.endswith(".tar") == (format == "webdataset")
    ]
    archives = Archives(folder, names)
    return shards if (shards := archives.shards()).parts else archives.unreadable()


def validation_classes_in(folder: Path, training: Listing) -> Listing:
    # Tiny ImageNet has its list among the images, and Kaggle's ImageNet four folders above them.
    images = folder / "images" if (folder / "images").is_dir() else folder
    above = (one / "LOC_val_solution.csv" for one in [folder, *folder.parents][:5])
    for file in (folder / "val_annotations.txt", *above) if holds_images(images) else ():
        if file.is_file():
            return list_by_labels(images, file, training.classes)
    names = names_in(folder)
    archives = Archives(folder, names)
    split = class_folders_or_tars(folder, names, archives)
    if not split.parts:
        raise Unavailable(
            f"{folder} has no folder of images for each class, and no val_annotations.txt or "
            "LOC_val_solution.csv, so it gives no labels"
        )
    archives.note_unused(split)
    known = {name: label for label, name in enumerate(training.classes)}
    for index, part in enumerate(split.parts):
        if (name := split.classes[part.label]) not in known:
            raise Unavailable(f"{folder / name} is not one of the classes in {training.root}")
        split.parts[index] = part._replace(label=known[name])
    split.classes = training.classes
    return split


def validation_in(folder: Path, training: Listing) -> Listing:
    if training.has_classes():
        return validation_classes_in(folder, training)
    shards = validation_shards_in(folder, training.format)
    if not shards.parts:
        raise Unavailable(
            f"{folder} has no validation shards in the training split's format, {training.format}"
        )
    shards.parts = first_split(shards, "val") or shards.parts
    return shards


def find_validation(training: Listing) -> Listing:
    root = training.root
    if not training.has_classes():
        if is_held_out(first := training.parts[0].name):
            raise Unavailable(f"{root} has no training split: {first} is held out by its name")
        beside = validation_shards_in(root, training.format)
        beside.parts = first_split(beside, "val", "test")
        if beside.parts:
            return beside
    top = root.parent if root.name == "train" else root
    # Without `train`, a folder among those of the classes is a class.
    for name in VALIDATION_FOLDERS if training.format != "folder" or top != root else ():
        if (top / name).is_dir():
            return validation_in(top / name, training)
    if training.has_classes() and (tar := top / "ILSVRC2012_img_val.tar").exists():
        raise Unavailable(
            f"{top} has no validation split: {tar.name} holds no labels; unpack it into a folder "
            "`val`, and sort the images into a folder for each class or add Kaggle's "
            "LOC_val_solution.csv"
        )
    no_shards = "" if training.has_classes() else "no shards named `validation-*` or `val-*`, and "
    beside_what = "the tars" if training.format == "class_tars" else "a folder `train`"
    raise Unavailable(
        f"{top} has no validation split: {no_shards}no folder `val`, `validation`, `valid` or "
        f"`test` beside {beside_what}"
    )
