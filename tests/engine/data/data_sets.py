"""Small data sets in the layouts that people have: 12 images of 3 classes, and traps."""

import gzip
import io
import pickle
import random
import struct
import tarfile
import zlib

CLASSES = ["n01", "n02", "n03"]
IMAGES = [(label, kind, f"{kind}_{n}") for label, kind in enumerate(CLASSES) for n in range(4)]
SIDECAR = b"\0\5\26\7" + bytes(78)
WEBP = b"RIFF\x1a\0\0\0WEBPVP8L" + bytes(18)
BMP = b"BM" + struct.pack("<IIII", 58, 0, 54, 40) + bytes(40)


def png(label, name=""):
    """Its class is the colour that is bright."""
    chance = random.Random(name)
    rows = b"".join(
        b"\0" + bytes(chance.randrange(99) + 150 * (at % 3 == label) for at in range(30))
        for _ in range(9)
    )
    head = struct.pack(">2I5B", 10, 9, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + head, b"IDAT" + zlib.compress(rows, 0), b"IEND")
    )


def label_of(image):
    pixel = zlib.decompressobj().decompress(image[41:])[1:4]
    return pixel.index(max(pixel))


def tar(members):
    """A member whose content is a string is a link."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def images(pattern="{kind}/{name}.JPEG", only=None):
    return {
        pattern.format(kind=kind, name=name): png(label, name)
        for label, kind, name in IMAGES
        if only in (None, kind)
    }


def class_tars(folder="", inner="{name}.JPEG", more=None):
    return {f"{folder}{kind}.tar": tar({**(more or {}), **images(inner, kind)}) for kind in CLASSES}


def samples(label_text=lambda label: b"%d" % label):
    return {
        name + ending: content
        for label, _, name in IMAGES
        for ending, content in ((".cls", label_text(label)), (".jpg", png(label, name)))
    }


def by_ending(members, reverse=False):
    return dict(sorted(members.items(), key=lambda member: member[0][-3:], reverse=reverse))


def with_sidecars(members):
    return {
        own: content
        for name, image in members.items()
        for own, content in ((f"._{name}", SIDECAR), (name, image))
    }


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def records(image_key=b"image/encoded", label_key=b"image/class/label", labels=(0, 1, 2)):
    from shard_readers import masked_crc

    def field(number, *parts):
        return bytes([8 * number + 2]) + varint(len(b"".join(parts))) + b"".join(parts)

    def feature(key, kind, value):
        return field(1, field(1, key), field(2, field(kind, field(1, value))))

    out = b""
    for label, _, name in IMAGES:
        image = feature(image_key, 1, png(label, name))
        example = field(1, image, feature(label_key, 3, varint(labels[label])))
        for part in struct.pack("<Q", len(example)), example:
            out += part + masked_crc(part)
    return out


def pickled_cifar(pixels, labels, key=b"labels", by_column=False):
    """As Python 2 and NumPy wrote CIFAR's files."""

    def string(text):
        return pickle.BINSTRING + struct.pack("<I", len(text)) + text

    if by_column:
        pixels = b"".join(pixels[at::3072] for at in range(3072))
    return b"".join(
        [
            b"\x80\x02}q\x01(" + string(b"batch_label") + string(b"training batch 1 of 5"),
            string(key) + b"]q\x02(" + b"".join(b"K%c" % label for label in labels) + b"e",
            string(b"data") + b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\n",
            b"K\x00\x85U\x01b\x87R(K\x01" + struct.pack("<cHcH", b"M", len(labels), b"M", 3072),
            b"\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNN",
            b"J\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb",
            (pickle.NEWTRUE if by_column else pickle.NEWFALSE) + string(pixels) + b"tbu.",
        ]
    )


def cifar_pixels(labels):
    return b"".join(bytes([200 * (at == label)]) * 1024 for label in labels for at in range(3))


def cifar(names, key=b"labels", **options):
    labels = [label for label, _, _ in IMAGES]
    return dict.fromkeys(names, pickled_cifar(cifar_pixels(labels), labels, key, **options))


def imagenet_downloads():
    return {
        "ILSVRC2012_img_train.tar": tar(dict(reversed(class_tars().items()))),
        "ILSVRC2012_img_train_t3.tar": tar(dict(list(class_tars().items())[1:])),
        "ILSVRC2012_img_val.tar": tar(images("ILSVRC2012_val_{name}.JPEG")),
        "ILSVRC2012_devkit_t12.tar.gz": gzip.compress(tar({"devkit/readme.txt": b"x"})),
    }


def tiny_imagenet():
    lines = "".join(f"val_{name}.JPEG\t{kind}\t0\t32\t44\t62\n" for _, kind, name in IMAGES)
    return {
        **images("train/{kind}/images/{name}.JPEG"),
        **{f"train/{kind}/{kind}_boxes.txt": b"x.JPEG\t0\t1\t2\t3\n" for kind in CLASSES},
        **images("val/images/val_{name}.JPEG"),
        **images("test/images/test_{name}.JPEG"),
        "val/val_annotations.txt": lines.encode(),
        "wnids.txt": "\n".join(reversed(CLASSES)).encode(),
    }


def kaggle_imagenet():
    lines = "".join(f"val_{name},{kind} 85 1 499 272 {kind} 1 2 3 4 \n" for _, kind, name in IMAGES)
    return {
        **images("ILSVRC/Data/CLS-LOC/train/{kind}/{name}.JPEG"),
        **images("ILSVRC/Data/CLS-LOC/val/val_{name}.JPEG"),
        **images("ILSVRC/Data/CLS-LOC/test/test_{name}.JPEG"),
        "ILSVRC/Annotations/CLS-LOC/train/n01/n01_0.xml": b"<annotation/>",
        "LOC_val_solution.csv": f"ImageId,PredictionString\n{lines}".encode(),
    }
