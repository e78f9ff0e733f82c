import pytest


@pytest.mark.parametrize("pools", [1, 2])
def test_every_model_matches_its_table(user, pools):
    if user.json("node")["usable_cores"] < pools:
        pytest.skip("needs a core for each pool")
    names = [model["name"] for model in user.json("models")][:17]
    results = user.json("verify", *names, "--inter_threads", pools)
    assert [(result["model"], result["ok"]) for result in results] == [(n, True) for n in names]


@pytest.mark.parametrize("kernels", ["tuned", "library"])
def test_models_without_tables_match_the_reference_backend(user, kernels):
    names = ["resnet18", "densenet121", "mobilenet_v2", "convnext_tiny", "efficientnet_b0"]
    results = user.json("verify", *names, "--image_size=64", "--kernels", kernels)
    assert [result["ok"] for result in results] == [True] * 5


@pytest.mark.parametrize("isa", ["SSE41", "AVX", "AVX2"])
def test_older_instruction_sets_give_the_same_answers(user, isa):
    results = user.json("verify", "alexnet", "resnet50", env={"ONEDNN_MAX_CPU_ISA": isa})
    assert [result["ok"] for result in results] == [True, True]


def test_another_batch_size_is_held_to_the_reference_backend(user):
    (result,) = user.json("verify", "lenet", "--batch_size=7", "--kernels=library")
    assert result["ok"]
    assert 0 < result["errors"]["worst_norm"] < 1e-3


def test_a_toolchain_that_is_wrong_fails(user):
    script = (
        f'#!/bin/bash\n{user.worker} "$1" raw\nsed \'s/"loss":9/"loss":8/\' raw >> "$2"; rm raw'
    )
    matrix = user.matrix(toolchains={"wrong": {"worker": str(user.write("worker", script))}})
    (result,) = user.json("verify", "--matrix", matrix, status=1)
    assert not result["ok"]
    assert result["errors"]["loss"] == pytest.approx(1, abs=1e-3)
