"""What the page tells its reader."""

import html
import json
import re
import shutil

import pytest
from centre import write_centre
from made_up import cell, night, write, write_nights

REPEATS = [0.99, 1, 1.01]


def prose(user, name="site/index.html"):
    """What a reader sees, but for the scripts."""
    text = (user.folder / name).read_text()
    text = re.sub(r"<(script|style|pre)\b.*?</\1>", "", text, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


def loaded(name, rate, **fields):
    settings = {"modules": [name], "env": {"A": "$HOME/x y", "TOKEN": "hush-hush"}}
    return cell(
        [rate * x for x in REPEATS],
        toolchain=name,
        engine="pytorch",
        toolchain_settings=settings,
        **fields,
    )


@pytest.fixture
def centre(user):
    user.last = user("report", *write_centre(user.folder), "--out", "site", "--with-reference")
    return prose(user)


def test_it_opens_with_the_answers(centre, user):
    summary = centre.split(" Summary ")[2].split(" Overview ")[0]
    assert re.match(r"Over all the benchmarks, Alpha is the fastest: \d+ times", summary)
    assert (
        "The fastest on Alpha is 4 GPUs with cnnbench, which is clearly ahead in all 4" in summary
    )
    assert "on the CPUs of Alpha, load the module PyTorch/2.9-foss." in summary
    script = (user.folder / "site/index.md").read_text().split("```")[1]
    for line in (
        "--partition=gpu",
        "--gpus-per-node=4",
        "--cpus-per-task=16",
        "load PyTorch/2.9-foss",
    ):
        assert line + "\n" in script


def test_it_describes_and_compares_the_systems(centre):
    assert "Alpha AMD EPYC 64 in 2 sockets 503 GiB NVIDIA A100" in centre
    assert "conda Alpha PyTorch 2.9 PyTorch/2.9-conda oneDNN 2.6.3" in centre
    assert re.search(
        r"vgg16 Beta 28 CPU cores with foss 13\.\d+ \S+ to \S+ 0\.4\d\d a core 0\.2\d\d ", centre
    )
    assert re.search(
        rf"{night(35)} vgg16 on 28 CPU cores with foss BIOS: from 2.1 to 2.2 -1\d\.\d", centre
    )
    assert re.search(r"resnet50 foss 4 GPUs \d+ \d+ to \d+ 3\.\d\d 3\.\d\d to 3\.\d\d 8\d", centre)
    assert "Source 2: Lambda" in centre
    assert centre.count("An arrow marks an interval") == 2


def test_internal_names_and_the_operators_advice_stay_off_it(centre, user):
    assert set(re.findall(r"\b[a-z]+_[a-z_]+\b", centre)) <= {"x86_64"}
    assert not re.search(r"\b(native|cells?|toolchains?|ranks?|exclusive)\b", centre)
    assert "Something else held the machine back" in centre
    assert "--exclusive" in user.last.stderr


def test_the_advice_includes_a_private_module_tree(user):
    own = {"modulepath": ["/opt/own/modules"], "modules": ["b"]}
    write(user.folder / "out", loaded("a", 100), {**loaded("b", 200), "toolchain_settings": own})
    user("report", "out", "--out", "site")
    assert "run module use /opt/own/modules, and load the module b." in prose(user)


def test_a_lead_within_the_noise_is_not_called_one(user):
    write(user.folder / "out", loaded("a", 100), loaded("b", 101))
    user("report", "out", "--out", "site")
    assert "nothing is clearly the fastest" in prose(user)
    assert "load the module b. These runs cannot tell it from a." in prose(user)


def test_a_job_script_keeps_names_as_text_and_secrets_out(user):
    write(user.folder / "out", loaded("a; b", 100))
    user("report", "out", "--out", "site")
    script = (user.folder / "site/index.md").read_text().split("```")[1]
    assert "module load 'a; b'\nexport A=\"${HOME-}\"'/x y'\nexport OMP_NUM_THREADS=2\n" in script


def test_a_toolchain_called_cnnbench_is_not_taken_for_the_native_one(user):
    write(user.folder / "out", cell(111), cell(222, toolchain="cnnbench"))
    user("report", "out", "--out", "site")
    assert re.search(r"Model native cnnbench .* alexnet 111.00 \S+ to \S+ 222.00", prose(user))


def test_unlike_work_is_neither_compared_nor_ranked(user):
    write(user.folder / "out", cell(10, system="A"), cell(90, system="B", precision="bf16"))
    user("report", "out", "--out", "site")
    assert "alexnet are not compared" in prose(user)
    assert "Score" not in prose(user)


def test_the_sites_words_survive_and_choose_the_score(user):
    write(user.folder / "out", cell(10, system="A"), cell(30, system="B"))
    user("report", "out", "--out", "site")
    template = (user.folder / "site/site.yaml").read_text()
    own = re.sub(r"(?m)^# (title|intro|advice|  - K|contact|job_|  #)", r"\1", template)
    own += "Score: {base: b, prices: {A: 1, B: 6}}\n"
    user.write("site/site.yaml", own.replace("our centre", "<b>ours</b>"))
    for _ in range(2):
        user("report", "out", "--out", "site")
    assert "Training benchmarks at <b>ours</b> Summary" in prose(user)
    assert "B 1.00 1.00 price A 0.333 single runs 2.00 price" in prose(user)
    for name, link in (
        ("html", 'href="mailto:help@'),
        ("md", "](mailto:help@"),
        ("wiki", "[mailto:help@"),
    ):
        text = (user.folder / f"site/index.{name}").read_text()
        assert all(
            part in text for part in (link, "scratch file", "these figures are for", "--gpus=1")
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("titel: x", 'own.yaml:1:1: unknown key "titel"; did you mean "title"'),
        ("logo: gone.png", "own.yaml:1:7: gone.png: cannot open"),
        ("logo: own.yaml", "must be a PNG"),
        ("score: {base: C}", 'own.yaml:1:15: unknown system "C"'),
    ],
)
def test_a_bad_site_file_is_refused_before_anything_is_written(user, text, message):
    write(user.folder / "out", cell(10, system="A"), cell(30, system="B"))
    user.write("own.yaml", text)
    assert message in user("report", "out", "--out", "site", "--site", "own.yaml", status=2).stderr
    assert not (user.folder / "site").exists()


def test_nights_on_many_nodes_are_one_row_and_stay_anonymous(user):
    nights = [cell(100 if number < 6 else 50, host=f"quux{number}") for number in range(12)]
    write_nights(user.folder / "nights", nights)
    user("report", "nights", "--out", "site", "--anonymize")
    assert [len(user.rows(f"site/{name}.csv")) for name in ("results", "history")] == [1, 11]
    assert re.search(r"host: from host\d+ to host\d+ -50.0", prose(user))
    assert not [path for path in (user.folder / "site").iterdir() if "quux" in path.read_text()]


def test_an_acceptance_test_gives_its_evidence(user):
    old = json.loads((user.root / "tests/releases/1e99518/accepted/submission.json").read_text())
    rates = {"quux1": 100, "quux2": 102, "quux3": 80, "quux4": None}
    expect = {"cores": 0, "gpus": 0, "min_images_per_second": {}, "min_rate": {"vgg11": 9.5}}
    entries = dict.fromkeys(rates, old["entries"]["n1"])
    user.write("test/submission.json", json.dumps({**old, "entries": entries, "expect": expect}))
    for node, rate in rates.items():
        cells = (
            [cell([rate - 1, rate], host=node), cell([9, 10], host=node, model="vgg11")]
            if rate
            else []
        )
        write(user.folder / f"test/nodes/{node}-attempt1", *cells)
    user("status", "test", status=1)
    slow = user.rows("test/nodes.csv")[2]
    assert list(slow.values())[5:] == [
        "80.00",
        "100.00",
        "92.00",
        "images/s",
        "10.00",
        "10.00",
        "9.500",
        "images/s",
    ]
    user("report", "test", "--out", "site")
    assert user.rows("site/nodes.csv") == user.rows("test/nodes.csv")
    assert "2 of 4 nodes passed. Failed: quux3. Not tested: quux4." in prose(user)
    assert "quux3 alexnet on 2 CPU cores with cnnbench 80.00 too slow 100.00 92.00" in prose(user)
    user("report", "test", "--out", "site", "--anonymize")
    assert not [path for path in (user.folder / "site").iterdir() if "quux" in path.read_text()]
    assert "a page of its own" in user("report", "test", "site", "--out", "x", status=2).stderr
    shutil.rmtree(user.folder / "test/nodes")
    user("report", "test", "--out", "site")
    assert "No node has passed" in prose(user)
