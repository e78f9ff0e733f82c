import pytest
from made_up import cell, write

MODELS = ["alexnet", "resnet50"]


def system(user, name, rates, **fields):
    pairs = zip(MODELS, rates, strict=False)
    write(
        user.folder / name,
        *(cell(own, **{"model": model, "system": name, **fields}) for model, own in pairs),
    )


def scores(user, *words, status=0):
    return {
        own["system"]: own for own in user.json("score", *words, "--base", "old", status=status)
    }


def test_a_case_worked_by_hand(user):
    """The ratios are 2 and 8, so the score is 2^(3/4) * 8^(1/4) = 2.8284.

    Each cell's logarithms are 0.01 apart, so its variance is 0.0001 / 3 with 2 degrees of freedom.
    The score's is (9/16 + 1/16) * 2 * 0.0001 / 3, an error of 0.006455, with 400 / 82 = 4.88
    degrees. Rounded down to 4, those give a t of 2.776, and so a factor of 1.01808.
    """
    spread = [0.99004983, 1, 1.01005017]
    system(user, "old", [[100 * x for x in spread], [10 * x for x in spread]])
    system(user, "new", [[200 * x for x in spread], [80 * x for x in spread]], label="GPUx8")
    system(user, "slow", [50, 5])
    user.write("weights.yaml", "alexnet: 3\nresnet50: 1\n")
    found = scores(user, "slow", "old", "new", "--weights", "weights.yaml")
    assert list(found) == ["old", "new", "slow"]
    assert [found["old"][key] for key in ("score", "ci_low", "ci_high", "missing")] == [1, 1, 1, []]
    figures = [found["new"][key] for key in ("score", "ci_low", "ci_high")]
    assert figures == pytest.approx([2.8284, 2.7782, 2.8796], abs=1e-4)
    assert (found["new"]["weak_evidence"], found["slow"]["weak_evidence"]) == (False, True)
    assert scores(user, "new")["new"]["score"] == pytest.approx(4)
    assert "4.000" in user("score", "new", "--base", "old").stdout


@pytest.mark.parametrize(
    ("second", "why"),
    [
        (None, "resnet50 was not run"),
        ({"status": "diverged", "reason": "NaN"}, "is diverged: NaN"),
        ({"batch_size": 64}, "batch_size is 64, not 32"),
        ({"precision": "bf16"}, "precision is bf16, not fp32"),
        ({"mode": "inference"}, "mode is inference, not training"),
    ],
)
def test_a_system_that_lacks_some_of_the_work_gets_no_score(user, second, why):
    system(user, "old", [100, 10])
    more = [cell(99, system="new", model="resnet50", **second)] if second else []
    write(user.folder / "new", cell(200, system="new"), *more)
    new = scores(user, "new", status=1)["new"]
    assert new["score"] is None
    assert [why in text for text in new["missing"]] == [True]
    user.write("weights.yaml", "{alexnet: 1, resnet50: 0}")
    new = scores(user, "new", "--weights", "weights.yaml")["new"]
    assert new["score"] == pytest.approx(2)
    assert ("resnet50" in "".join(new["notes"])) == bool(second)


def test_a_failure_in_the_base_leaves_nobody_a_score(user):
    write(
        user.folder / "old",
        cell(1, system="old"),
        cell(1, system="old", model="resnet50", status="failed"),
    )
    system(user, "new", [2, 2])
    assert [own["score"] for own in scores(user, "new", status=1).values()] == [None, None]


def test_the_fastest_cell_counts_and_a_failed_one_is_still_named(user):
    system(user, "old", [100])
    cells = [
        cell(200),
        cell(300, label="GPUx1", device="gpu"),
        cell(1, label="GPUx2", status="timeout"),
    ]
    write(user.folder / "new", *cells)
    new = scores(user, "new", status=1)["workstation"]
    assert (new["score"], len(new["missing"])) == (pytest.approx(3), 1)
    assert scores(user, "new", "--only", "label=cpux2")["workstation"]["score"] == pytest.approx(2)


def test_folders_of_one_system_are_joined_unless_they_repeat_its_cells(user):
    system(user, "old", [100, 10])
    system(user, "later", [110, 11], system="old")
    write(user.folder / "new/a", cell(200, system="new"))
    write(user.folder / "new/b", cell(20, system="new", model="resnet50"))
    found = {name: round(own["score"], 6) for name, own in scores(user, "new", "later").items()}
    assert found == {"old": 1, "new": 2, "old (later)": 1.1}


def test_watts_and_costs_count_only_where_they_cover_the_same(user):
    system(user, "old", [100, 10], node_watts=200, su_per_million_images=6)
    system(user, "new", [400, 40], node_watts=400, su_per_million_images=2)
    system(user, "part", [400, 40], node_watts=100, energy_leaves_out="memory")
    found = scores(user, "new", "part")
    assert [found["new"]["per_watt"], found["new"]["per_cost"]] == pytest.approx([2, 3])
    assert [found["part"]["per_watt"], found["part"]["per_cost"]] == [None, None]
    priced = scores(user, "new", "--price", "old=10", "--price", "new=80")["new"]
    assert (priced["per_cost"], priced["per_cost_basis"]) == (pytest.approx(0.5), "price")


def test_published_figures_are_scored_with_what_they_leave_unsaid(user):
    user.write("t.csv", "system,model,images_per_second\nA,alexnet,10\nB,alexnet,30\n")
    user("import", "t.csv", "--out", "old")
    assert "--base-system" in user("score", "old", "--base", "old", status=2).stderr
    own = scores(user, "old", "--base-system", "b")["A"]
    assert (own["score"], own["ci_low"]) == (pytest.approx(1 / 3), None)
    assert "batch_size" in own["notes"][0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.json", '{"alexnet": 0.75, "resnet50": 0.25}'),
        ("w.yml", "\ufeff# ours\r\nAlexNet: 3\r\n\r\nResNet-50: 1\r\n"),
        ("w.csv", "Our weights\nmodel,weight\n\nalexnet,3\nresnet50,1,\n"),
        ("w.CSV", "Model;Weight\r\nalexnet;0,75\r\nresnet50;0,25\r\n"),
        ("w.csv", "```\nmodel,weight\nalexnet,3\nresnet50,1\nTotal,4\n```\n"),
        ("w.yaml", "alexnet:\u00a03\nresnet50:\u00a01\n"),
        ("w.tsv", "weight\tnote\tmodel\n3\ta, b\talexnet\n1\t\tresnet50"),
    ],
)
def test_weights_are_read_as_people_save_them(user, name, text):
    system(user, "old", [100, 10])
    system(user, "new", [200, 80])
    found = scores(user, "new", "--weights", user.write(name, text))
    assert found["new"]["score"] == pytest.approx(8**0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alexnet: 1\nresnet5: 1", 'w:2:1: unknown model of the base "resnet5"; did you mean'),
        ("alexnet: 1\nresnet50: -1", "w:2:11: the weight of resnet50 must be a number from 0"),
        ("alexnet: 1", "resnet50 of the base has no weight"),
        ("alexnet: 0\nresnet50: 0", "every weight is 0"),
        ("alexnet 1", "needs `key: value` pairs"),
    ],
)
def test_bad_weights_are_refused(user, text, message):
    system(user, "old", [100, 10])
    user.write("w", text)
    assert message in user("score", "old", "--base", "old", "--weights", "w", status=2).stderr
