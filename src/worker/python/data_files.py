"""What the names and first bytes of a data set's files say, as in src/engine/data."""

from __future__ import annotations

import os
import re
from pathlib import Path

SPLIT_WORDS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
VALIDATION_FOLDERS = ("val", "validation", "valid", "test")
OTHER_ENDINGS = (
    *(".bmp", ".ppm", ".pgm", ".pbm", ".tif", ".tiff", ".webp", ".gif"),
    *(".avif", ".heic", ".jp2", ".jxl"),
)
SIGNATURES = {
    "JPEG": rb"\xff\xd8",
    "PNG": rb"\x89PNG",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{13}\0\0\0",
    "TIFF": rb"II\*\0|MM\0\*",
    "GIF": rb"GIF8",
    "AVIF or HEIC": rb"....ftyp",
    "JPEG 2000": rb"....jP  ",
    "JPEG XL": rb"....JXL |\xff\n",
    "Netpbm": rb"P[1-6][\n\r ]",
}


def names_in(folder: Path) -> list[str]:
    """Without hidden ones, and in the order of their bytes, as the native engine has them."""
    names = (name for name in os.listdir(folder) if name[0] != "." and name != "__MACOSX")
    return sorted(names, key=os.fsencode)


def split_of(name: str) -> str:
    named = [
        SPLIT_WORDS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_WORDS
    ]
    return named[-1] if named else "train" if "train" in name else ""


def is_held_out(name: str) -> bool:
    return split_of(name) in ("val", "test")


def is_image_name(name: str) -> bool:
    return name.lower().endswith((".jpg", ".jpeg", ".jfif", ".png"))


def is_other_image_name(name: str) -> bool:
    """Of a format that the native engine does not decode."""
    return name.lower().endswith(OTHER_ENDINGS)


def is_any_image_name(name: str) -> bool:
    return is_image_name(name) or is_other_image_name(name)


def folders_among(folder: Path, names: list[str]) -> list[str]:
    return [name for name in names if not is_any_image_name(name) and (folder / name).is_dir()]


def holds_images(folder: Path) -> bool:
    return any(map(is_any_image_name, names_in(folder)))


def image_format(content: bytes) -> str:
    found = (name for name, start in SIGNATURES.items() if re.match(start, content, re.DOTALL))
    return next(found, "")


def decode_text(content: bytes) -> str:
    """By the rule of src/base/lines.cpp, so that both engines read the same labels."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", "replace")
    for start, encoding in (rb"[^\0]\0[^\0]\0", "utf-16-le"), (rb"\0[^\0]\0[^\0]", "utf-16-be"):
        if re.match(start, content):
            return content.decode(encoding, "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")
