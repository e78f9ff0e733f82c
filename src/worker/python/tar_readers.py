"""Walks through WebDataset shards and the tars of classes, as src/engine/data does."""

from __future__ import annotations

import contextlib
import functools
import heapq
import re
import tarfile
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from data_files import decode_text, is_any_image_name, is_image_name, is_other_image_name
from data_listing import Listing
from shard_readers import REST_IS_LOST, Corrupt, LeftOut, OpenFile, Record, lost

BLOCK = tarfile.BLOCKSIZE
MOST_EMPTY_BLOCKS = 1 << 15  # more are the hole of an unfinished download
OUT_OF_ORDER = (
    "the tar's members are out of order, so images and their .cls are not neighbours; pack it "
    "with `tar --sort=name`"
)


class Member(NamedTuple):
    name: str
    start: int
    size: int
    is_link: bool

    def read(self, file: OpenFile) -> bytes:
        if self.is_link:
            raise LeftOut("the tar holds only a link; pack it with `tar -h --hard-dereference`")
        return file.read(self.start, self.size)


class TarWalk:
    """tarfile parses the headers, but its own walk ends in silence at a damaged one."""

    def __init__(self, file: OpenFile, start: int = 0, size: int | None = None) -> None:
        self.file, self.at = file, start
        self.end = file.size if size is None else min(file.size, start + size)
        self.last_end = start  # of the last member that it gave

    def members(self) -> Iterator[Member]:
        """Without hidden ones, such as the `._NAME` that macOS adds."""
        long_name, empty_blocks = b"", 0
        while self.at < self.end:
            if self.end - self.at < BLOCK:
                raise Corrupt("the file is cut short")
            header = self.file.read(self.at, BLOCK)
            self.at = start = self.at + BLOCK
            if header == bytes(BLOCK) and (empty_blocks := empty_blocks + 1) <= MOST_EMPTY_BLOCKS:
                continue
            try:
                info = tarfile.TarInfo.frombuf(header, "utf-8", "surrogateescape")
            except (tarfile.TarError, ValueError):
                info = None
            if info is None or not 0 <= info.size <= (self.end - start) // BLOCK * BLOCK:
                raise Corrupt(f"a header is damaged or the file is cut short, {REST_IS_LOST}")
            self.at += info.size + -info.size % BLOCK
            name, long_name = long_name.decode(errors="surrogateescape") or info.name, b""
            is_file = info.type in (tarfile.REGTYPE, tarfile.AREGTYPE)
            is_link = info.islnk() or info.issym()
            if info.type == tarfile.GNUTYPE_LONGNAME:
                long_name = self.file.read(start, info.size).partition(b"\0")[0]
            elif info.type == tarfile.XHDTYPE:
                entries = self.file.read(start, info.size)
                long_name = entries.partition(b" path=")[2].partition(b"\n")[0]
            elif (is_file or is_link) and not name.rpartition("/")[2].startswith("."):
                self.last_end, empty_blocks = self.at, 0
                yield Member(name, start, info.size, is_link)


def sample_stem(name: str) -> str:
    """Without endings, as in `.input.jpg`. A part with a digit, as in `shot.1.jpg`, stays."""
    folder, slash, base = name.rpartition("/")
    return folder + slash + re.sub(r"(\.[^.0-9]*)*\.[^.]*$", "", base[:255])


def goes_with(name: str, stem: str) -> bool:
    """`7.cam0.jpg` goes with `7.cls`, but `shot.1.jpg` does not go with `shot.2.cls`."""
    shorter, longer = sorted((sample_stem(name) + ".", stem + "."), key=len)
    return longer.startswith(shorter)


class Pairing:
    """Tallies how the images and labels among a tar's members go together."""

    def __init__(self) -> None:
        self.surplus: Counter[str] = Counter()  # of images over labels, by stem
        self.unpaired = ""  # the last image or label, if it still lacks the other
        self.labels = self.neighbours = 0

    def add(self, name: str) -> None:
        is_label = name.endswith(".cls")
        if not is_label and not is_any_image_name(name):
            return
        self.labels += is_label
        self.surplus[sample_stem(name)] += -1 if is_label else 1
        completes = (
            self.unpaired != ""
            and self.unpaired.endswith(".cls") != is_label
            and goes_with(name, sample_stem(self.unpaired))
        )
        self.neighbours += completes
        self.unpaired = "" if completes else name

    def is_out_of_order(self) -> bool:
        return sum(count == 0 for count in self.surplus.values()) > 2 * self.neighbours


def tar_records(file: OpenFile) -> Iterator[Record]:
    """Of a WebDataset shard, in which neighbours with one stem form a sample."""

    @functools.cache
    def whole_shard() -> Pairing:
        pairing = Pairing()
        with contextlib.suppress(Corrupt):  # which the walk below reports when it gets there
            for member in TarWalk(file).members():
                pairing.add(member.name)
        return pairing

    def load(stem: str, image: Member | None, label: Member | None) -> tuple[bytes, int]:
        if image is None or label is None:
            if whole_shard().surplus.get(stem) == 0:
                raise LeftOut(OUT_OF_ORDER)
            raise LeftOut(f"it has no {'.cls of its own' if image else 'image'}")
        text = decode_text(label.read(file))
        if not re.fullmatch(r"[ \t\r\n]*[-+]?[0-9]{1,18}[ \t\r\n]*", text):
            raise LeftOut(f'its .cls is "{text[:40]}", not a whole number')
        return image.read(file), int(text)

    def whole() -> Iterator[Record]:
        # Beside a JPEG, an image of another format is a mask or the like.
        image, label = parts.get("image", parts.get("other")), parts.get("label")
        if image or label:
            yield Record(f"{file.path}: {stem}", functools.partial(load, stem, image, label))

    walk, stem, failure = TarWalk(file), "", []
    parts: dict[str, Member] = {}
    try:
        for member in walk.members():
            name = member.name
            kind = "image" if is_image_name(name) else "label" * name.endswith(".cls")
            if not parts or not goes_with(name, stem) or (kind and kind in parts):
                yield from whole()
                stem, parts = sample_stem(name), {}
            parts["other" if is_other_image_name(name) else kind] = member
    except Corrupt as fault:
        failure = [lost(f"{file.path}: byte {walk.last_end}", fault)]
    yield from whole()
    yield from failure


def mix_class_tars(
    listing: Listing, parts: list[int], between: Callable[[float, float], float]
) -> Iterator[Record]:
    """Always takes from the tar of which the smallest share has been read, so classes mix."""

    def load(file: OpenFile, image: Member, label: int) -> tuple[bytes, int]:
        return image.read(file), label

    cursors = sorted((between(-1, 0), index, 0) for index in parts)
    with contextlib.ExitStack() as opened:
        file = None
        while cursors:
            _, index, position = heapq.heappop(cursors)
            part = listing.parts[index]
            name = listing.name_of(part)
            try:
                if file is None or not listing.archive:
                    opened.close()
                    file = opened.enter_context(OpenFile(listing.file_of(part)))
                size = file.size if part.size is None else part.size
                walk = TarWalk(file, part.start + position, size - position)
                image = next((one for one in walk.members() if is_any_image_name(one.name)), None)
            except Corrupt as fault:
                yield lost(f"{name}: byte {position}", fault)
                continue
            if image is not None:
                end = walk.at - part.start
                heapq.heappush(cursors, (between(position, end) / size, index, end))
                yield Record(
                    f"{name}: {image.name}", functools.partial(load, file, image, part.label)
                )
            elif position == 0:
                yield lost(f"{name}: byte 0", LeftOut("it holds no images"))
