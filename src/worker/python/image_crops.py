"""Decodes, crops and flips an image with Pillow, by the native engine's random numbers."""

from __future__ import annotations

import io
import math

from data_files import image_format
from dataset_splits import Random, mix
from PIL import Image, UnidentifiedImageError
from shard_readers import Corrupt, LeftOut

Box = tuple[int, int, int, int]  # left, top, right and bottom
MOST_PIXELS = 10**8
WIDEST = 4 / 3


def nearest(value: float) -> int:
    """As C rounds, where Python would round a half to the even side."""
    return math.floor(value + 0.5)


def centred(width: int, height: int, across: float, down: float) -> Box:
    across, down = max(1, nearest(across)), max(1, nearest(down))
    left, top = (width - across) // 2, (height - down) // 2
    return left, top, left + across, top + down


class Cropper:
    """Without `distorts` it takes the central square, of seven eighths of the shorter side."""

    def __init__(self, width: int, height: int, distorts: bool, seed: int, reader: int) -> None:
        self.size, self.distorts = (width, height), distorts
        self.between = Random(mix(seed) + reader).between
        Image.MAX_IMAGE_PIXELS = None  # in favour of the native engine's limit

    def random_box(self, width: int, height: int) -> Box:
        for _ in range(10):
            area = self.between(0.08, 1) * width * height
            ratio = WIDEST ** self.between(-1, 1)
            across, down = nearest(math.sqrt(area * ratio)), nearest(math.sqrt(area / ratio))
            if 1 <= across <= width and 1 <= down <= height:
                left = int(self.between(0, width - across + 1))
                top = int(self.between(0, height - down + 1))
                return left, top, left + across, top + down
        return centred(width, height, min(width, height * WIDEST), min(height, width * WIDEST))

    def __call__(self, stored: bytes) -> bytes:
        """Gives red, green and blue for each pixel in turn."""
        image = decode(stored)
        flips = self.distorts and self.between(0, 1) < 0.5
        width, height = image.size
        side = 0.875 * min(width, height)
        box = (
            self.random_box(width, height) if self.distorts else centred(width, height, side, side)
        )
        image = image.crop(box).resize(self.size, Image.BILINEAR)
        return bytes((image.transpose(Image.FLIP_LEFT_RIGHT) if flips else image).tobytes())


def decode(stored: bytes) -> Image.Image:
    """The whole image, as torchvision's data sets do."""
    if not (format := image_format(stored)):
        raise Corrupt("it is neither a JPEG nor a PNG")
    if format not in ("JPEG", "PNG"):  # which Pillow could decode, but the engines must work alike
        raise LeftOut(f"its format is {format}, and only JPEG and PNG are decoded")
    try:
        image = Image.open(io.BytesIO(stored), formats=("JPEG", "PNG"))
        if image.width * image.height > MOST_PIXELS:
            raise LeftOut(f"{image.width}x{image.height} pixels are too many")
        image.load()
        if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
            image = image.point(lambda value: value * (1 / 257))
        return image if image.mode == "RGB" else image.convert("RGB")
    except UnidentifiedImageError:
        raise Corrupt(f"its {format} header is damaged") from None
    except (LeftOut, MemoryError):
        raise
    except Exception as error:  # Pillow has many kinds
        raise Corrupt(str(error)) from None
