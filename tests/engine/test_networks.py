import json
import random

import pytest


def graph_of(user, model="lenet"):
    return json.loads(user("models", model, "--graph").stdout)


def test_a_graph_file_trains_as_the_model_that_it_came_from(user):
    user.write("nets/my net.json", json.dumps(graph_of(user)))
    ours, own = user.run(models=["lenet", "nets/my net.json"], image_size=32, num_classes=10)
    assert (own["model"], own["image_size"], own["num_classes"]) == ("my net.json", "32", "10")
    assert own["final_loss"] == ours["final_loss"]
    assert user.json("verify", "nets/my net.json")[0]["ok"]


def test_a_changed_graph_file_cannot_be_resumed(user):
    graph = graph_of(user)
    user.write("net.json", json.dumps(graph))
    user.run(models="net.json")
    graph["nodes"][1]["bias"] = False
    user.write("net.json", json.dumps(graph))
    user.run("--resume", status=2, models="net.json")
    assert "graph_hash" in user.last.stderr


@pytest.mark.parametrize(
    ("node", "change", "message"),
    [
        (1, {"op": "cnv"}, 'node 1: unknown operation "cnv"; did you mean "conv"'),
        (1, {"strides": [1, 1]}, 'node 1: unknown key "strides"'),
        (2, {"inputs": [5]}, "node 2 (relu): input 5 is not an earlier node"),
        (3, {"kernel": [0, 2]}, "node 3 (max_pool): a window of 0"),
        (3, {"output": [9, 9, 32]}, "node 3 (max_pool): its output is [14,14,32]"),
        (3, {"inputs": [1]}, "node 2 feeds nothing"),
    ],
)
def test_a_bad_graph_file_names_the_node(user, node, change, message):
    graph = graph_of(user)
    graph["nodes"][node].update(change)
    user.write("net.json", json.dumps(graph))
    error = user("run", user.matrix(models="net.json"), status=2).stderr
    assert "matrix.yaml:1:" in error
    assert f"net.json: {message}" in error


def test_no_damage_to_a_graph_file_crashes(user):
    whole = json.dumps(graph_of(user))
    chance = random.Random(0)
    texts = ["", "[" * 100_000, "[]", '{"nodes": [1]}']
    for _ in range(150):
        at = chance.choice([i for i, c in enumerate(whole) if c.isdigit()])
        texts.append(
            whole[:at]
            + chance.choice(["0", "-1", "7", "16777216", "1e999", "null", "}"])
            + whole[at + 1 :]
        )
    for text in texts:
        user.write("net.json", text)
        process = user.start("models", "net.json")
        error = process.communicate()[1]
        assert process.returncode == 0 or (process.returncode == 2 and "net.json" in error), text


def test_a_size_that_does_not_fit_is_refused(user):
    error = user("run", user.matrix(models="alexnet", image_size=20), status=2).stderr
    assert "matrix.yaml:1:" in error
    assert "alexnet: node" in error


def test_results_at_other_sizes_are_never_mixed_up(user):
    for name, size in (("small", 16), ("large", 24)):
        user("run", user.matrix(image_size=size), "--out", name)
    assert "across image_size" in user("compare", "small", "large").stdout
    user("report", "small", "large", "--out", "site")
    assert [row["image_size"] for row in user.rows("site/table.csv")] == ["16", "24"]
