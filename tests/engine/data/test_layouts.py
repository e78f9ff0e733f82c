"""The native engine and the PyTorch runner find the same in each layout, and say what it is."""

import gzip
import json
import pickle
import random
import sys

import pytest
from data_sets import (
    BMP,
    IMAGES,
    SIDECAR,
    WEBP,
    by_ending,
    cifar,
    cifar_pixels,
    class_tars,
    imagenet_downloads,
    images,
    kaggle_imagenet,
    label_of,
    pickled_cifar,
    png,
    records,
    samples,
    tar,
    tiny_imagenet,
    with_sidecars,
    write,
)

FOLDERS, TARS, NESTED = "a folder for each class", "a tar for each class", "a tar of class tars"
NOTES = {"notes.tar": tar({"notes.txt": b"hello", "article.cls": b"% for LaTeX"})}
LINEAR = {
    "nodes": [
        {"op": "input", "inputs": [], "output": [4, 4, 3]},
        {"op": "flatten", "inputs": [0]},
        {"op": "dense", "inputs": [1], "bias": True, "output": [1, 1, 3]},
    ]
}


@pytest.fixture(autouse=True)
def runners(user, monkeypatch):
    monkeypatch.syspath_prepend(user.root / "src/worker/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def run_natively(user, sets, status=0, **keys):
    """Gives the folder and the result of each of `sets`."""
    user.write("linear.json", json.dumps(LINEAR))
    folders = [write(user.folder / str(number), files) for number, files in enumerate(sets)]
    keys = {"mode": "input", "num_batches": 12, **keys}
    rows = user.run(
        models="linear.json", data=list(map(str, folders)), readers=1, status=status, **keys
    )
    return [(folder, user.result(row)) for folder, row in zip(folders, rows, strict=True)]


def read_in_python(split):
    """The samples, and the names of those left out."""
    from data_files import image_format
    from shard_readers import LeftOut

    found, left_out = [], set(split.listing.left_out)
    for record in split.stream(0, 1, once=True):
        try:
            sample = record.load()
        except LeftOut:
            left_out.add(record.name)
            continue
        if split.table or image_format(sample[0]) == "PNG":
            found.append(sample)
        else:
            left_out.add(record.name)
    return found, left_out


def agreed_account(folder, result):
    """The native engine's, after checking that the runner's readers find the same."""
    from dataset_splits import Dataset

    account = result["runs"][0]["input"]
    split = Dataset(folder, 0, validates=False).training
    assert split.contents().items() <= account.items()
    assert (split.format, split.file_count) == (account["format"], account["files"])
    assert split.listing.passed_over == account.get("passed_over", [])
    assert read_in_python(split)[1] == account.get("left_out", {}).keys()
    assert account["skipped"] == {}
    return account


def test_each_layout_gives_all_its_images_with_their_labels(user):
    from dataset_splits import Dataset

    words = {
        f"{name}.tar": shard
        for name, shard in zip(("bullet_train", "test_tube", "train"), class_tars().values())
    }
    downloads = [
        "ILSVRC2012_devkit_t12.tar.gz",
        "ILSVRC2012_img_train_t3.tar",
        "ILSVRC2012_img_val.tar",
    ]
    packed = gzip.compress(records()[:1000]) + gzip.compress(records()[1000:])
    tfds = "imagenet2012/5.1.0/imagenet2012-train.tfrecord-00000-of-00001"
    cases = [
        (imagenet_downloads(), NESTED, downloads),
        ({**imagenet_downloads(), **images("val/{kind}/{name}.JPEG")}, NESTED, downloads),
        ({"all.tar": tar(with_sidecars({**class_tars(), **NOTES}))}, NESTED, ["notes.tar"]),
        ({"all.tar": tar(class_tars("winter21_whole/"))}, NESTED, []),
        (
            {**class_tars(), **NOTES, "val.tar": tar(images("{name}.jpg"))},
            TARS,
            ["notes.tar", "val.tar"],
        ),
        (class_tars("train/", "{kind}/{name}.JPEG", {"._x.JPEG": SIDECAR}), TARS, []),
        (words, TARS, []),
        ({**class_tars(), **images(only="n01")}, TARS, ["n01"]),
        ({**class_tars(), **images()}, FOLDERS, ["n01.tar", "n02.tar", "n03.tar"]),
        ({**images(), **NOTES, "z.tar": tar(images())}, FOLDERS, ["notes.tar", "z.tar"]),
        ({**images(), "__MACOSX/n01/._x.jpg": SIDECAR, "n01/._x.jpg": SIDECAR}, FOLDERS, []),
        (
            {**images(), ".ipynb_checkpoints/x.jpg": png(1), **images("val/{kind}/{name}.png")},
            FOLDERS,
            ["val"],
        ),
        (
            {
                name.replace("n03/", "train/"): image
                for name, image in images("train/{kind}/{name}.png").items()
            },
            FOLDERS,
            [],
        ),
        (tiny_imagenet(), FOLDERS, []),
        (
            {f"tiny-imagenet-200/{name}": file for name, file in tiny_imagenet().items()},
            FOLDERS,
            [],
        ),
        (kaggle_imagenet(), FOLDERS, []),
        ({"0.tar": tar(with_sidecars(samples())), **NOTES}, "1 WebDataset shard", ["notes.tar"]),
        (
            {"0.tar": tar({"README": b"x", **samples(lambda n: f"{n}\r\n".encode("utf-16"))})},
            "1 WebDataset shard",
            [],
        ),
        (
            {"train-0-of-1": records(), "train-0-of-1.idx": b"0 9\n", **NOTES},
            "1 TFRecord shard",
            ["notes.tar"],
        ),
        ({"train-0-of-1": packed}, "1 gzipped TFRecord shard", []),
        ({"train.tfrecord.gz": packed, "val.tfrecord.gz": packed}, "1 gzipped TFRecord shard", []),
        ({tfds: records(b"image", b"label")}, "1 TFRecord shard", []),
        ({"train/00-192x192-798.tfrec": records(b"image", b"class")}, "1 TFRecord shard", []),
    ]
    results = run_natively(user, [files for files, _, _ in cases])
    for (folder, result), (_, layout, passed_over) in zip(results, cases):
        account = agreed_account(folder, result)
        assert (account["images"], account["classes"], account["layout"]) == (12, 3, layout), folder
        assert (account.get("passed_over", []), account.get("left_out")) == (passed_over, None)
        found, _ = read_in_python(Dataset(folder, 0, validates=False).training)
        assert sorted(found) == sorted((png(label, name), label) for label, _, name in IMAGES)
    assert user.last.stderr.count("found 12 images of 3 classes in ") == len(cases)


def test_both_splits_have_the_same_labels(user):
    from dataset_splits import Dataset

    # Tiny ImageNet and Kaggle list the labels of `val`, so these also show those of `train` right.
    sets = [
        tiny_imagenet(),
        kaggle_imagenet(),
        {**imagenet_downloads(), **images("val/{kind}/{name}.JPEG", "n03")},
        {**class_tars("train/"), **dict(list(class_tars("val/").items())[1:])},
        cifar(["cifar-10-batches-py/data_batch_1", "cifar-10-batches-py/test_batch"]),
        {**cifar(["train"], b"fine_labels", by_column=True), **cifar(["test"], b"fine_labels")},
    ]
    recipe = {"mode": "training", "learning_rate": 0.1, "target": {"accuracy": 1, "epochs": 9}}
    for folder, result in run_natively(user, sets, **recipe):
        assert agreed_account(folder, result)["images"] == 12
        dataset = Dataset(folder, 0, validates=True)
        for split in dataset.training, dataset.validation:
            for image, label in read_in_python(split)[0]:
                assert image == cifar_pixels([label]) if split.table else label_of(image) == label


def test_files_that_cannot_serve_are_named_and_not_called_corrupt(user):
    odd = {"n01/a.bmp": BMP, "n02/b.WEBP": WEBP, "n03/c.jpg": WEBP, "d.png": png(0)}
    strays = {"x.cls": b"1", "y.cls": b"0", "y.webp": WEBP, "z.jpg": png(0), "x.jpg": png(1)}
    sets = [
        {**images(), **odd},
        class_tars(more={"a.png": "elsewhere.png", "b.bmp": BMP}),
        {**class_tars(), "n00.tar": b"<html>"},
        {"0.tar": tar({**samples(), **strays})},
    ]
    reasons = [
        {
            "a.bmp": "ending is .bmp",
            "b.WEBP": "ending is .WEBP",
            "c.jpg": "WebP",
            "d.png": "no label",
        },
        {"n02.tar: a.png": "only a link", "n03.tar: b.bmp": "format is BMP"},
        {"n00.tar": "cut short"},
        {": x": "out of order", ": y": "WebP", ": z": "no .cls of its own"},
    ]
    for (folder, result), expected, count in zip(run_natively(user, sets), reasons, (4, 6, 1, 3)):
        left_out = agreed_account(folder, result)["left_out"]
        assert len(left_out) == count
        (warning,) = (text for text in result["warnings"] if "left out" in text)
        assert warning.startswith(f"{count} file") and "corrupt" not in str(result["warnings"])
        for ending, reason in expected.items():
            assert [reason in why for name, why in left_out.items() if name.endswith(ending)] == [
                True
            ]
            assert ending in warning


def test_many_files_left_out_are_all_counted(user):
    ((_, result),) = run_natively(
        user, [{**images(), **{f"n01/{n}.tif": b"" for n in range(1003)}}]
    )
    account = result["runs"][0]["input"]
    assert (account["images"], len(account["left_out"]), account["more_left_out"]) == (
        1015,
        1000,
        3,
    )
    assert "1003 files were left out" in str(result["warnings"])


def test_data_that_cannot_be_trained_on_gets_its_real_cause(user):
    from dataset_splits import Dataset
    from job import Invalid, Unavailable

    whole = imagenet_downloads()["ILSVRC2012_img_train.tar"]
    shuffled = dict(random.Random(0).sample(list(samples().items()), 24))
    late_labels = tar(by_ending({**samples(), **images("{name}.a1.jpg")}, reverse=True))
    captioned = tar({name.replace(".cls", ".txt"): file for name, file in samples().items()})
    cases = [
        ({"train-0.tar": tar(by_ending(samples()))}, "members are out of order"),
        ({"train-0.tar": tar(shuffled), "val-0.tar": tar(samples())}, "members are out of order"),
        ({"0.tar": late_labels, "1.tar": late_labels}, "members are out of order"),
        ({"0.tar": captioned, "1.tar": captioned}, "no .cls member"),
        (dict.fromkeys(["train-0.tar", "train-1.tar"], tar(images("{name}.jpg"))), "no labels"),
        ({"train.tar": tar(images())}, "holds folders of images"),
        (
            {"train.tar": whole[:25000], **images("val/{name}.png")},
            "cut short or damaged after 2 of its tars",
        ),
        (
            {"train.tar": whole[:25000] + bytes(17 << 20)},
            "cut short or damaged after 3 of its tars",
        ),
        ({"all.tar": tar(dict.fromkeys(["0.tar", "1.tar"], tar(samples())))}, "unpack it first"),
        ({"cifar-10-python.tar.gz": gzip.compress(b"")}, "it is compressed"),
        (NOTES, "notes.tar: it holds no images"),
        (
            images("{name}.JPEG"),
            "its 12 images are all left out, such as DATA/n01_0.JPEG: it lies in no folder",
        ),
        (images("{kind}/{name}.ppm"), "its ending is .ppm"),
        (
            {**images("seg_train/{kind}/{name}.jpg"), **images("seg_test/{kind}/{name}.jpg")},
            "DATA/seg_train looks like a training split",
        ),
        (
            {**images("a/train/{kind}/{name}.jpg"), **images("b/train/{kind}/{name}.jpg")},
            "DATA/a/train looks like a training split",
        ),
        ({"data_batch_1": pickled_cifar(bytes(3072), [1, 2])}, "2 labels, but no array `data`"),
        ({"data_batch_1": pickled_cifar(bytes(3072), [10])}, "image 1 has the label 10"),
        ({"data_batch_1": b"<html>"}, "data_batch_1 is not a Python file of CIFAR-10"),
    ]
    results = run_natively(user, [files for files, _ in cases], status=1)
    for (folder, result), (_, cause) in zip(results, cases):
        assert cause in result["reason"].replace(str(folder), "DATA")
        assert "corrupt" not in result["reason"]
        with pytest.raises((Unavailable, Invalid)) as refusal:
            Dataset(folder, 0, validates=False)
        assert str(refusal.value) == result["reason"]


def test_a_list_of_labels_may_be_saved_in_any_way_but_not_be_wrong(user):
    from dataset_splits import Dataset
    from job import Invalid, Unavailable

    def listing(content):
        return {**tiny_imagenet(), "val/val_annotations.txt": content}

    text = tiny_imagenet()["val/val_annotations.txt"].decode()
    quoted = "".join(f'"val_{name}";"{kind}"\r' for _, kind, name in IMAGES)
    sound = [
        text.encode("utf-16"),
        f"Labels\n\nfile class\n{text}".encode("cp1252"),
        quoted.encode("utf-8-sig"),
        "".join(f"{kind} 1 2 3 4,val_{name}\n" for _, kind, name in IMAGES).encode(),
        "".join(f"{n},{line}\n" for n, line in enumerate(text.splitlines())).encode(),
    ]
    wrong = [
        (listing(text.replace("n02\t", "n09\t").encode()), 'line 5: "n09" is not one of the'),
        (
            listing(f"{text}val_n01_0 n02".encode()),
            'line 13: val_n01_0 has the class "n02", and on',
        ),
        (listing(b"1\n2\n"), "has no line with the name of an image"),
        (imagenet_downloads(), "ILSVRC2012_img_val.tar holds no labels"),
    ]
    recipe = {"mode": "training", "learning_rate": 0.1, "target": {"accuracy": 1, "epochs": 9}}
    results = run_natively(
        user, [*map(listing, sound), *(files for files, _ in wrong)], 1, **recipe
    )
    for folder, result in results[: len(sound)]:
        assert result["status"] == "ok"
        found, left_out = read_in_python(Dataset(folder, 0, validates=True).validation)
        assert (sum(label_of(image) == label for image, label in found), left_out) == (12, set())
    for (folder, result), (_, cause) in zip(results[len(sound) :], wrong):
        with pytest.raises((Unavailable, Invalid), match=cause) as refusal:
            Dataset(folder, 0, validates=True)
        assert str(refusal.value) == result["reason"]


def test_the_engines_agree_on_any_jumble_of_files(user):
    from dataset_splits import Dataset
    from job import Unavailable

    pieces = [
        *(
            images(),
            images("{name}.png"),
            images("val/{kind}/{name}.png"),
            images("n01/x/{name}.gif"),
        ),
        *(class_tars(), class_tars("train/"), imagenet_downloads(), NOTES, {"a.zip": b"PK"}),
        *({"0.tar": tar(samples())}, {"val-0.tar": tar(samples())}, {"val-0-of-1": records()}),
        *(
            {"b.tar": tar(by_ending(samples()))},
            {"c.tar": tar(images())},
            cifar(["d/data_batch_1"]),
        ),
    ]
    chance = random.Random(0)
    sets = [
        {
            name: file
            for piece in chance.sample(pieces, chance.randint(1, 3))
            for name, file in piece.items()
        }
        for _ in range(25)
    ]
    for folder, result in run_natively(user, sets, status=1, num_classes=9):
        if result["status"] == "ok":
            agreed_account(folder, result)
            continue
        with pytest.raises(Unavailable) as refusal:
            Dataset(folder, 0, validates=False)
        assert str(refusal.value) == result["reason"]


def test_counts_that_would_take_reading_everything_are_not_made_up(user):
    padding = {"padding.bin": bytes(65 << 20)}
    sets = [
        {**class_tars(), "n03.tar": tar({**images("{name}.jpg", "n03"), **padding})},
        {"0.tar": tar({**samples(), **padding})},
    ]
    for folder, result in run_natively(user, sets):
        assert "images" not in agreed_account(folder, result)
    assert (
        f"found 3 classes in {TARS}, with too much data to count the images\n" in user.last.stderr
    )
    assert (
        "found 1 WebDataset shard, with too much data to count the images and classes\n"
        in user.last.stderr
    )


def test_train_reads_the_records_of_tf_cnn_benchmarks(user):
    shard = records(labels=(1, 500, 1000))
    write(
        user.folder / "data",
        {
            "train-00000-of-00002": shard,
            "train-00001-of-00002": shard,
            "validation-00000-of-00001": records(labels=(2000,) * 3),
        },
    )
    for classes in 1001, 1000:
        done = user(
            "train",
            "--model=lenet",
            "--device=cpu",
            "--data_dir=data",
            "--batch_size=8",
            "--num_batches=3",
            "--num_warmup_batches=0",
            f"--num_classes={classes}",
        )
        assert "found 24 images of 3 classes in 2 TFRecord shards\n" in done.stderr


def test_damaged_pickles_and_gzipped_shards_are_reported(user):
    from dataset_splits import Dataset
    from job import Invalid
    from shard_readers import Corrupt

    chance = random.Random(1)
    (whole,), packed = cifar(["data_batch_1"]).values(), gzip.compress(records())
    for _ in range(100):
        folder = write(user.folder / "a", {"data_batch_1": whole[: chance.randrange(300)]})
        with pytest.raises(Invalid, match="data_batch_1"):
            Dataset(folder, 0, validates=False)
        changed = bytearray(packed[: chance.choice([len(packed), chance.randrange(20, 999)])])
        changed[chance.randrange(10, len(changed))] ^= 0xFF
        folder = write(user.folder / "b", {"a.tfrecord": changed})
        with pytest.raises(Corrupt):
            read_in_python(Dataset(folder, 0, validates=False).training)


def test_a_pickle_is_never_executed(user):
    class Trap:
        def __reduce__(self):
            return open, (str(user.folder / "executed"), "w")

    from dataset_splits import Dataset
    from job import Invalid

    ((folder, result),) = run_natively(
        user, [{"data_batch_1": pickle.dumps({b"labels": [1], b"data": Trap()})}], 1
    )
    assert "no array `data`" in result["reason"]
    with pytest.raises(Invalid, match="no array `data`"):
        Dataset(folder, 0, validates=False)
    assert not (user.folder / "executed").exists()


def test_the_runners_readers_mix_many_class_tars_and_share_them_out(user):
    from dataset_splits import Dataset

    tars = {f"n{kind:03}.tar": tar({f"{n}.jpg": b"x" for n in range(4)}) for kind in range(100)}
    split = Dataset(write(user.folder, {"train.tar": tar(tars)}), 0, validates=False).training
    for readers in 1, 3, 4:
        shares = [
            [(one.name, one.load()[1]) for one in split.stream(n, readers, once=True)]
            for n in range(readers)
        ]
        met = [sample for share in shares for sample in share]
        assert len(met) == len(set(met)) == 400
        assert all(f"n{label:03}.tar" in name for name, label in met)
        assert all(len({label for _, label in share[:16]}) == 16 for share in shares)
