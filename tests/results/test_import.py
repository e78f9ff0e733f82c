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


def imported(user, content, *flags, name="file.txt"):
    path = user.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return import_file(user, path, *flags)


def import_file(user, path, *flags):
    out = f"{path.name}.out"
    process = user.start("import", path, "--out", out, *flags)
    err = user.messages = process.communicate()[1]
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


WIDE = "gpu,resnet50,vgg16\nA,300,200\n"


@pytest.mark.parametrize(
    ("content", "flags", "assumed"),
    [
        (WIDE, [], True),
        ("model,Terra,Ada\nvgg16,300,200\n", [], True),
        ("model,throughput\nvgg16,300\nvgg19,200\n", [], True),
        ("Batch size 64 on 80 GB cards\n" + WIDE, [], True),
        (WIDE, ["--unit", "images/s"], False),
        ("Images per second, at the best batch size\n" + WIDE, [], False),
        ("gpu,resnet50 (img/s),vgg16 (img/s)\nA,300,200\n", [], False),
        ("gpu,unit,resnet50,vgg16\nA,images/sec,300,200\n", [], False),
        ("model,samples_per_sec\nvgg16,300\nvgg19,200\n", [], False),
    ],
)
def test_every_row_says_if_its_unit_was_assumed(user, content, flags, assumed):
    rows = imported(user, content, *flags)
    assert [row["images_per_second"] for row in rows] == ["300.00", "200.00"]
    assert ["was assumed" in row["warnings"] for row in rows] == [assumed] * 2
    assert ("was assumed" in user.messages) == assumed


@pytest.mark.parametrize("flags", [[], ["--unit", "img/sec"]])
@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("train-bs-fp32.csv", WIDE, 'says "bs"'),
        ("t.csv", "Step time (ms)\n" + WIDE, 'says "time"'),
        ("t.csv", "Tokens per second\n" + WIDE, 'says "tokens"'),
        ("t.csv", WIDE.replace("gpu", "max batch size"), 'says "batch size"'),
        ("t.csv", "gpu,resnet50 (ms),vgg16 (ms)\nA,300,200\n", "resnet50 (ms)"),
        ("t.csv", "gpu,unit,resnet50\nA,ms,300\n", 'unit is "ms"'),
    ],
)
def test_a_table_that_speaks_against_the_unit_is_refused(user, name, content, words, flags):
    error = user("import", user.write(name, content), "--out", "out", *flags, status=2).stderr
    assert words in error
    assert not (user.folder / "out").exists()


def test_no_other_unit_is_taken_for_images(user):
    done = user("import", user.write("t.csv", WIDE), "--unit=ms", "--out", "out", status=2)
    assert "only rates in images/s" in done.stderr


def test_models_that_take_no_images_are_left_out_by_name(user):
    rows = imported(user, "gpu,resnet50,BERT-large,gpt2,swin_transformer\nA,300,40,9,70\n")
    assert [row["model"] for row in rows] == ["resnet50", "swin_transformer"]
    assert all(f'left out: "{name}"' in user.messages for name in ("BERT-large", "gpt2"))


def test_public_tables_in_other_units_give_no_rates(user, field):
    user("import", field / "tables/lambda-tf-train-bs-fp32.csv", "--out", "out", status=2)
    rows = import_file(user, field / "cases/mixed_units_table.csv")
    assert [row["model"] for row in rows] == ["resnet50"] * 2


def test_the_page_shows_the_latest_date_however_it_was_written(user):
    table = "model,img/s,date\nvgg16,1,9/25/2018\nvgg16,3,3/14/2019\nvgg16,2,1/2/2019\n"
    assert [row["date"] for row in imported(user, table)] == [
        "2018-09-25",
        "2019-03-14",
        "2019-01-02",
    ]
    user("report", "file.txt.out", "--out", "site")
    assert [row["images_per_second"] for row in user.rows("site/results.csv")] == ["3.000"]


def test_an_ambiguous_date_is_named(user):
    table = user.write("t.csv", "model,img/s,date\nvgg16,1,3/4/2019\nvgg19,1,autumn\n")
    error = user("import", table, "--out", "out", status=2).stderr
    assert 't.csv:2: the date "3/4/2019" may be 2019-03-04 or 2019-04-03' in error
    dated, undated = import_file(user, table, "--date-order=dmy")
    assert (dated["date"], undated["date"]) == ("2019-04-03", "")
    assert '"autumn"' in undated["warnings"]


def test_every_column_of_our_own_table_keeps_its_type(user):
    user("dataset", "data", "--images=8", "--num_classes=3")
    (row,) = user.run(data="data", duration="1s")
    stored = user.result(row)
    others = {"replayed_steps": ("2", 2), "all_reduce_precision": ("half", "half")}
    others.update(sequence_length=("8", 8), job=("{samples: 2}", "{samples: 2}"))
    others.update(target_accuracy=("0.5", 0.5), numa_reason=("uneven", "uneven"))
    others["probe_bytes"] = ("8", 8)
    texts = ["energy_source", "energy_leaves_out", "component", "scaling_limit"]
    others.update(dict.fromkeys(texts, ("some", "some")))
    for key in list(row)[list(row).index("gpu_watts") :]:
        if not row[key]:
            row[key], stored[key] = others.get(key, ("2.500", 2.5))
    with open(user.folder / "full.csv", "w", newline="") as file:
        csv.writer(file).writerows([row.keys(), row.values()])
    (back,) = import_file(user, user.folder / "full.csv")
    assert {key for key in row if back[key] != row[key]} == {"cell", "source"}
    (path,) = user.folder.glob("full.csv.out/cells/*/result.json")
    result = json.loads(path.read_text())
    keys = [key for key in row if row[key] and key in stored]
    assert {key: type(result[key]) for key in keys} == {key: type(stored[key]) for key in keys}


def test_a_row_that_is_not_ok_keeps_no_interval(user):
    table = "model,status,images_per_second,ci_low,ci_high\nvgg16,ok,9,8,10\nlenet,failed,,8,10\n"
    assert [bool(row["ci_low"]) for row in imported(user, table, name="t.csv")] == [True, False]


def test_a_vision_model_may_have_a_language_models_name(user):
    rows = imported(user, "model,throughput\nImage GPT,9\nGPT-2,8\n", name="t.csv")
    assert [row["model"] for row in rows] == ["Image GPT"]
