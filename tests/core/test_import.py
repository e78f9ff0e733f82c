import csv
import json

import pytest

TABLE = "Model,Batch size,Images/sec\nResNet-50,32,1234.5\ninception_v3,64,7.25\n"


def header(model, devices="'/gpu:0'", total=32):
    return (
        f"TensorFlow:  1.5\nModel:       {model}\nMode:        training\n"
        f"Batch size:  {total} global\n             32 per device\nDevices:     [{devices}]\n"
    )


def step(loss):
    return f"10\timages/sec: 9.0 +/- 0.0 (jitter = 0.0)\t{loss}\n"


def timed(flags, status=0):
    return (
        f'\tCommand being timed: "python tf_cnn_benchmarks.py {flags}"\n'
        "\tElapsed (wall clock) time (h:mm:ss or m:ss): 2:03.50\n"
        f"\tExit status: {status}\n"
    )


def imported(user, content, name="file.txt"):
    path = user.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return import_file(user, path)


def import_file(user, path):
    out = f"{path.name}.out"
    process = user.start("import", path, "--out", out)
    err = process.communicate()[1]
    assert process.returncode in (0, 1), err
    return user.rows(f"{out}/results.csv")


def expected(folder):
    with open(folder / "expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    return [{k: "" if v in ("-", "unknown") else v for k, v in row.items()} for row in rows]


def test_public_logs_give_their_expected_values(user, field):
    for want in expected(field / "logs"):
        (got,) = import_file(user, field / "logs" / want["file"])
        (stored,) = user.folder.glob(f"{want['file']}.out/cells/*/result.json")
        printed = json.loads(stored.read_text()).get("reported_images_per_second", 0)
        assert printed == float(want["images_per_second"] or 0)
        keys = ["model", "device", "precision", "mode", "status"]
        assert [got[key] for key in keys] == [want[key] for key in keys], want["file"]
        assert (got["device_count"], got["batch_size"]) == (
            want["devices"],
            want["batch_per_device"],
        )
        assert got["images_per_second"] == (
            want["images_per_second"] if want["status"] == "ok" else ""
        )


def test_public_tables_give_their_expected_values(user, field):
    for want in expected(field / "tables"):
        rows = import_file(user, field / "tables" / want["file"])
        ok = [row for row in rows if row["status"] == "ok"]
        assert (len(ok), len(rows) - len(ok)) == (int(want["results"]), int(want["missing"]))
        first = next(row for row in ok if row["model"] == "resnet50")
        assert first["system"] == want["first_resnet50_system"]
        assert float(first["images_per_second"]) == float(want["first_resnet50_images_per_second"])
        assert {row["precision"] for row in rows} == {""}


def test_a_slurm_output_of_many_runs(user):
    log = (
        "Model:               85\npython tf_cnn_benchmarks.py --model=$m --use_fp16\n"
        + header("alexnet") + step("nan") + "total images/sec: 99.00\n" + timed("--model=alexnet")
        + "Traceback (most recent call last):\n" + timed("--model=vgg11", 1)
        + header("vgg16") + "ResourceExhaustedError: OOM\n" + timed("--model=vgg16", 1)
        + header("resnet50") + step("7.1") + "total images/sec: 3.33\n"
        + timed("--model resnet50 --use_fp16")
        + header("resnet50") + "slurmstepd: error: *** JOB 1 CANCELLED DUE TO TIME LIMIT ***\n"
    )  # fmt: skip
    keys = ["model", "status", "images_per_second", "precision", "time_seconds"]
    assert [[row[key] for key in keys] for row in imported(user, log)] == [
        ["alexnet", "diverged", "", "fp32", "123.50"],
        ["vgg11", "failed", "", "fp32", "123.50"],
        ["vgg16", "out_of_memory", "", "fp32", "123.50"],
        ["resnet50", "ok", "3.330", "fp16", "123.50"],
        ["resnet50", "timeout", "", "", ""],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_horovod_ranks_with_prefixes_are_one_run(user, encoding):
    rank = header("vgg16", "'horovod/gpu:0', 'horovod/gpu:1'", 64)
    lines = (2 * (2 * rank + 2 * step("7") + 2 * "total images/sec: 18.00\n")).splitlines()
    rows = imported(user, "".join(f"[1,0]<stdout>:{line}\r\n" for line in lines).encode(encoding))
    assert [(row["label"], row["images_per_second"]) for row in rows] == [("GPUx2", "18.00")] * 2


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.upper().replace("\n", "\r\n"),
        TABLE.encode("utf-16"),
        TABLE.replace(",", "\t"),
        "Our results;;\n\n"
        + TABLE.replace(",", ";").replace("1234.5", "1.234,5").replace("7.25", "7,25")
        + ";;\n",
        TABLE.replace("1234.5", '"1,234.5"'),
        "GPU,ResNet50,InceptionV3,state\nA100,1234.5,7.25,checked\n",
        TABLE.replace("50,", "50\0,"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(user, content):
    rows = imported(user, content)
    assert [(row["model"], row["images_per_second"]) for row in rows] == [
        ("resnet50", "1234.50"),
        ("inception3", "7.250"),
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("model;img/s\nvgg16;1.234\n", 't.csv:2: "1.234" may be 1.234 or 1234'),
        ("model,img/s\nvgg16,1,5\n", "t.csv:2: this row has 3 fields"),
        ("model,img/s\nvgg16,fast\n", 't.csv:2: "fast"'),
        ("model,step time (ms)\nvgg16,30\n", "found neither"),
        ("", "found neither"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(user, content, words):
    assert words in user("import", user.write("t.csv", content), "--out", "out", status=2).stderr
    assert not (user.folder / "out").exists()


def test_a_wide_table_finds_its_systems_in_any_column(user):
    assert imported(user, "vgg16,num_gpu,name_gpu\n241,2,RTX\n")[0]["system"] == "RTX"


def test_our_own_tables_come_back(user):
    toolchains = {"=b, a": {}, "a": {"venv": "/nowhere"}}
    user.run(
        status=1, seed=[2, 1], toolchains=toolchains, exclude=[{"seed": 2, "toolchain": "=b, a"}]
    )
    for name in ("results.csv", "table.csv"):
        import_file(user, user.folder / "out" / name)
        assert (user.folder / f"{name}.out/table.csv").read_text() == (
            user.folder / "out/table.csv"
        ).read_text()
