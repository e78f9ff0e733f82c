"""Reads CIFAR's Python version. It picks numbers and strings out, and executes nothing."""

from __future__ import annotations

import itertools
import pickletools

IMAGE_BYTES = 3072


def literals_in(content: bytes) -> list[int | bytes]:
    if not content.startswith(b"\x80"):
        raise ValueError("it is no pickle of protocol 2 or later")
    found: list[int | bytes] = []
    for opcode, value, _ in pickletools.genops(content):
        if opcode.name.startswith("BININT"):
            assert isinstance(value, int)
            found.append(value)
        elif opcode.name in ("NEWTRUE", "NEWFALSE"):
            found.append(opcode.name == "NEWTRUE")
        elif isinstance(value, (bytes, bytearray)):
            found.append(bytes(value))
        # Python 3 writes bytes as text in protocol 2, with one character for each.
        elif isinstance(value, str) and opcode.name != "GLOBAL" and value != "latin1":
            found.append(value.encode("latin-1", "replace"))
    return found


def unpickle_cifar(content: bytes, classes: int) -> tuple[bytes, list[int]]:
    """The images and the labels. Raises a ValueError with the fault."""
    found = literals_in(content)

    def after(key: str) -> list[int | bytes]:
        return found[found.index(key.encode()) :] if key.encode() in found else []

    key = "fine_labels" if classes == 100 else "labels"
    labels = list(map(int, itertools.takewhile(lambda one: type(one) is int, after(key)[1:])))
    for number, label in enumerate(labels, 1):
        if not 0 <= label < classes:
            raise ValueError(f"image {number} has the label {label}")
    if not (count := len(labels)):
        raise ValueError(f"it has no list `{key}` of whole numbers")
    data = after("data")
    shapes = [at for at in range(len(data)) if data[at : at + 2] == [count, IMAGE_BYTES]]
    for at, pixels in enumerate(data if shapes else []):
        if isinstance(pixels, bytes) and len(pixels) == count * IMAGE_BYTES:
            # NumPy marks Fortran's order before the bytes, or from protocol 5 on after the shape.
            if data[at - 1] is True or data[shapes[0] + 2 : shapes[0] + 3] == [b"F"]:
                pixels = b"".join(pixels[image::count] for image in range(count))
            return pixels, labels
    raise ValueError(
        f"it has {count} labels, but no array `data` of {count} by {IMAGE_BYTES} bytes"
    )
