from data_sets import WEBP, png, tiny_imagenet, write


def test_validation_images_that_are_left_out_are_named(user):
    odd = {"val/images/val_n01_0.JPEG": WEBP, "val/images/unlisted.JPEG": png(0)}
    write(user.folder / "data", {**tiny_imagenet(), **odd})
    (row,) = user.run(data="data", num_classes=3, target={"accuracy": 0.01, "epochs": 3})
    left_out = user.result(row)["runs"][0]["input"]["left_out"]
    assert sorted(left_out) == sorted(str(user.folder / "data" / name) for name in odd)
    assert "2 files were left out" in row["warnings"] and row["skipped_images"] == "0"
