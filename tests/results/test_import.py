import csv
import json

import pytest
from importing import expected, import_file, imported

TABLE = "Model,Batch size,Images/sec\nResNet-50,32,1234.5\ninception_v3,64,7.25\n"


def figures(rows):
    return [(row["system"], row["model"], float(row["rate"] or 0)) for row in rows]


def test_public_tables_give_their_expected_values(user, field):
    for want in expected(field / "tables"):
        rows = import_file(user, field / "tables" / want["file"])
        ok = [row for row in rows if row["status"] == "ok"]
        assert (len(ok), len(rows) - len(ok)) == (int(want["results"]), int(want["missing"]))
        first = next(row for row in ok if row["model"] == "resnet50")
        assert first["system"] == want["first_resnet50_system"]
        assert float(first["images_per_second"]) == float(want["first_resnet50_images_per_second"])
        assert {row["precision"] for row in rows} == {""}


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
        TABLE.replace("ResNet-50", "\x1b[32mResNet\u201150\x1b[0m"),
        TABLE.replace("1234.5", "１２３４．５"),
        TABLE.replace("Model", "模型"),
        "```\n| | Ada |\n|-|-|\n| resnet50 | **1234.5** |\n| inception3 | 7.25 |\n| Sum | 9 |\n```",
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
        ("", "the file is empty"),
        ("system,img/s\nA,3\n", "a column of rates, but no `model` column"),
        ("Cards\nModel,Ada\nTitan,3\n", "t.csv:2: found neither"),
        ("model,Ada\nvgg16,31ms\n", "no column holds plain numbers"),
        ("model,Ada,Params\nvgg16,3,138\n", 'the column "Params" is no rate'),
        ("model,Ada\nvgg16,3\nvgg19,2 (slow)\n", 't.csv:3: "2 (slow)"'),
        ("model,Ada（ms）\nvgg16,3\n", "t.csv:1:"),
        ("model,Ada\nvgg16,3\nStep time\nmodel,Ada\nvgg16,9\n", "t.csv:3: a second table"),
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
    sizes = field / "tables/lambda-tf-train-bs-fp32.csv"
    for flags in ([], ["--unit=images/s"]):
        assert 'says "bs"' in user("import", sizes, "--out", "out", *flags, status=2).stderr
    rows = import_file(user, field / "cases/mixed_units_table.csv")
    assert figures(rows) == [("Card A", "resnet50", 300), ("2x Card A", "resnet50", 590)]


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


@pytest.mark.parametrize(
    "content",
    [
        "Rechner,Kühlung,resnet50,MyNet,Bemerkung\nAda,Luft,3,,neu\nBo,Luft,4,2,\n",
        "#,Vendor,Model,Year,CUDA,resnet50,MyNet\n1,X,Ada,2019,10.1,3,n/a\n2,X,Bo,2021,11.2,4,2\n",
        ",Card,Driver,resnet50,MyNet,Leer\n0,Ada,450.80.02,3,-,\n1,Bo,470.1,4,2,\n",
        "| Card | resnet50 | MyNet |\n|:-|-:|-:|\n| Ada | 3 | OOM |\n| Bo | 4 | 2 |\n",
        "resnet50,MyNet,state,Rechner\n3,,seen,Ada\n4,2,seen,Bo\n",
        "model,Ada,Notes,Bo,state\nMyNet,,new,2,seen\nresnet50,3,,4,seen\n",
    ],
)
def test_a_wide_table_may_have_other_columns(user, content):
    assert sorted(figures(imported(user, content))) == [
        ("Ada", "MyNet", 0),
        ("Ada", "resnet50", 3),
        ("Bo", "MyNet", 2),
        ("Bo", "resnet50", 4),
    ]


def test_the_columns_that_were_not_read_are_named(user):
    imported(user, "gpu,resnet50,price,Vendor\nA,3,900,X\n")
    assert all(f'left out: the column "{name}"' in user.messages for name in ("price", "Vendor"))


def test_rows_that_only_a_text_tells_apart_are_not_repeats(user):
    rows = imported(user, "Vendor,Card,resnet50,Note\nX,One,3,a\nX,Two,4,b\nX,Two,5,c\n")
    assert [row["system"] for row in rows] == ["X One", "X Two", "X Two"]


@pytest.mark.parametrize("names", [["TACC Frontera", "POWER9"], ["CPU", "GPU"]])
def test_a_system_may_have_a_name_that_looks_like_a_measure(user, names):
    rows = imported(user, f"model,{','.join(names)}\nvgg16,3,4\n")
    assert figures(rows) == [(names[0], "vgg16", 3), (names[1], "vgg16", 4)]


def test_a_wide_table_may_have_a_column_for_each_batch_size(user):
    rows = imported(user, "|Net|batch_size 32|BS = 64|\n|-|-|-|\n|VGG16|126.5|out of memory|\n")
    assert [(row["system"], row["batch_size"], row["rate"], row["status"]) for row in rows] == [
        ("", "32", "126.50", "ok"),
        ("", "64", "", "out_of_memory"),
    ]


def test_rows_under_a_second_title_say_so(user):
    rows = imported(user, f"Ours\n{WIDE}Ours\n{WIDE}In fp16\n{WIDE}")
    assert ['under "In fp16"' in row["warnings"] for row in rows] == [False] * 4 + [True] * 2


def test_names_keep_their_letter_case(user):
    table = (
        "System,Model,Device,Engine,Framework,Precision,img/s\n"
        "TeRRa,MyNet,RTX 3090,MXNet,NGC,FP16,3\nTeRRa,mynet,GPU,PyTorch,NGC,FP16,4\n"
    )
    keys = ["system", "model", "device", "engine", "toolchain", "precision"]
    assert [[row[key] for key in keys] for row in imported(user, table)] == [
        ["TeRRa", "MyNet", "RTX 3090", "MXNet", "NGC", "fp16"],
        ["TeRRa", "mynet", "gpu", "pytorch", "NGC", "fp16"],
    ]


def test_our_own_headings_survive_a_change_of_case(user):
    table = "MODEL,CPUX2 IMAGES/SECOND NATIVE,GPUX1 images/second Native\nvgg16,3,4\n"
    assert [(row["label"], row["toolchain"]) for row in imported(user, table)] == [
        ("CPUx2", "native"),
        ("GPUX1", "Native"),
    ]


def test_names_outside_ascii_stay_apart_all_the_way_to_the_page(user):
    systems = ["天河", "神威", "Zürich", "Zärich", "超" * 100]
    models = ["resnet50", "resnet50 改", "Сеть", "Сота"]
    table = "机器,GPU数量," + ",".join(models) + "\n"
    want = []
    for row, system in enumerate(systems, 1):
        rates = [100 * row + column for column in range(len(models))]
        table += f"{system},二,{','.join(map(str, rates))}\n"
        want += [(system, model, rate) for model, rate in zip(models, rates)]
    rows = imported(user, table, "--unit=images/s")
    assert figures(rows) == want
    assert {row["sweep"] for row in rows} == {""}
    assert (user.folder / "file.txt.out/cells/cell-Сеть-unknown-unknown-神威").is_dir()
    user("merge", "file.txt.out", "--out", "merged")
    assert figures(user.rows("merged/results.csv")) == want
    compared = user("compare", "merged", "--by", "system").stdout
    user("report", "merged", "--out", "site")
    assert sorted(figures(user.rows("site/results.csv"))) == sorted(want)
    for text in (compared, (user.folder / "site/index.html").read_text(encoding="utf-8")):
        assert all(name in text for name in systems + models)
