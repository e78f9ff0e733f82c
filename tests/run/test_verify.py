import pytest


def test_a_model_matches_its_table_and_the_reference(user):
    (result,) = user.json("verify", "lenet")
    assert (result["ok"], result["node"], result["warnings"]) == (True, None, [])
    assert all(0 < result["errors"][key] < 1e-4 for key in ("output", "gradient", "update"))


def test_another_batch_size_and_seed_are_held_to_the_reference_backend(user):
    words = ["verify", "trivial", "--batch_size=7", "--image_size=9", "--kernels=library"]
    (first,), (second,) = user.json(*words), user.json(*words, "--seed=5")
    assert first["loss"] != second["loss"]
    assert 0 < second["errors"]["worst_norm"] < 1e-3


def test_ranks_that_cannot_start_are_named(user):
    matrix = user.matrix(devices={"device": "cpu", "cores": 1, "nodes": 4})
    done = user("verify", "--matrix", matrix)
    assert "not checked on 2 ranks" in done.stderr
    assert "ok, in part" in done.stdout
    assert "FAILED: unavailable" in user("verify", "lenet", "--ranks=4000", status=1).stdout


@pytest.mark.parametrize(
    ("tampering", "words"),
    [
        ("""sed -i 's/"loss":9/"loss":8/' "$2".raw""", "the loss is off by 1,"),
        ("""sed -i 's/"gradient_norms":./&9/' "$2".raw""", "node 1 (conv): the norm"),
        ("""sed -i 's/"loss":9/"loss":8/' step-1/*/summary.json""", "node 10 (dense): the loss"),
        (
            "cd step-1/*; tail -c +5 y5 > cut; head -c 4 y5 >> cut; mv cut y5",
            "node 5 (relu): its output",
        ),
        ("rm step-1/*/dw4", "did not leave the 51200 values of the tensor dw4"),
        ("rm -r step-1", "trained 0 of 4 images"),
        ("grep -q adam job.json && cp step-2/*/w4 step-3/*/", "with adam on lenet: node 4 (conv)"),
    ],
)
def test_a_toolchain_that_is_wrong_fails(user, tampering, words):
    script = f"""#!/bin/bash
{user.worker} "$1" "$2".raw
(cd "$(dirname "$1")"; {tampering})
cat "$2".raw >> "$2"
"""
    matrix = user.matrix(toolchains={"wrong": {"worker": str(user.write("worker", script))}})
    (result,) = user.json("verify", "--matrix", matrix, status=1)
    assert not result["ok"]
    assert words in result["reason"]
