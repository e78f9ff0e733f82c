from pathlib import Path

import pytest

# The smallest images that every layer takes, with four values for each channel of a batch norm.
SIZES = {"alexnet": 67, "overfeat": 71, "googlenet": 193, "inception3": 299, "inception4": 107}
TRANSFORMERS = sorted(map(str, Path(__file__).parents[1].glob("graphs/small_*.json")))


def small_matrix(user, names, **keys):
    sizes = {name: SIZES.get(name, 64) for name in names}
    exclude = [
        {"model": name, "image_size": size}
        for name in names
        for size in set(sizes.values()) - {sizes[name]}
    ]
    return user.matrix(
        models=names, image_size=sorted(set(sizes.values())), exclude=exclude, **keys
    )


def test_every_model_matches_its_table(user, old_worker):
    names = [model["name"] for model in user.json("models")]
    names = names[:17] + names[-13:]
    results = user.json(
        "verify", "--matrix", user.matrix(models=names, toolchains={"a": old_worker})
    )
    assert [(result["model"], result["ok"]) for result in results] == [(n, True) for n in names]


def test_every_tensor_of_every_convolutional_model_is_right_on_two_pools(user, two_cores):
    names = [model["name"] for model in user.json("models")][:30]
    matrix = small_matrix(user, names, devices={"device": "cpu", "cores": 2, "inter_threads": 2})
    assert [result["ok"] for result in user.json("verify", "--matrix", matrix)] == [True] * 30


def test_every_tensor_of_each_family_for_cifar_is_right(user):
    results = user.json("verify", "resnet20", "resnet20_v2", "densenet40_k12")
    assert [result["ok"] for result in results] == [True] * 3


def test_every_tensor_of_each_family_of_transformers_is_right(user):
    matrix = user.matrix(models=["gpt2", "bert_base", "vit_b_16"], image_size=32, sequence_length=8)
    assert [result["ok"] for result in user.json("verify", "--matrix", matrix)] == [True] * 3


def test_library_kernels_are_right_in_every_family(user):
    names = ["resnet18", "densenet121", "mobilenet_v2", "convnext_tiny", "efficientnet_b0"]
    results = user.json("verify", *names, "--image_size=96", "--kernels=library")
    assert [result["ok"] for result in results] == [True] * 5


@pytest.mark.parametrize("isa", ["SSE41", "AVX", "AVX2"])
def test_older_instruction_sets_give_the_same_answers(user, isa):
    matrix = small_matrix(user, ["alexnet", "resnet50"])
    results = user.json("verify", "--matrix", matrix, env={"ONEDNN_MAX_CPU_ISA": isa})
    assert [result["ok"] for result in results] == [True, True]
    results = user.json("verify", *TRANSFORMERS, env={"ONEDNN_MAX_CPU_ISA": isa})
    assert [result["ok"] for result in results] == [True] * 3


def test_bf16_is_right(user):
    if not user.has_bf16():
        pytest.skip("this CPU has no bf16")
    matrix = small_matrix(user, ["lenet", "resnet50", "efficientnet_b0"], precision="bf16")
    assert [result["ok"] for result in user.json("verify", "--matrix", matrix)] == [True] * 3


def test_ranks_hold_the_weights_of_one_rank_on_their_joined_batch(user, two_ranks):
    matrix = user.matrix(
        models="resnet18",
        image_size=64,
        devices=two_ranks,
        variable_update=["replicated", "parameter_server"],
    )
    results = user.json("verify", "--matrix", matrix)
    assert [(result["ranks"], result["warnings"]) for result in results] == [(2, [])] * 2


def test_ranks_share_a_transformers_gradients_only_when_they_are_whole(user, two_ranks):
    """The vocabulary makes the table, whose gradient has two sources, span two buckets."""
    matrix = user.matrix(
        models=TRANSFORMERS[0],
        num_classes=40000,
        devices=two_ranks,
        variable_update=["replicated", "parameter_server"],
    )
    results = user.json("verify", "--matrix", matrix)
    assert [(result["ranks"], result["warnings"]) for result in results] == [(2, [])] * 2


def test_ranks_that_end_with_other_weights_fail(user, two_ranks):
    user.write("worker", f'#!/bin/bash\nexec {user.worker} "$@"\n')
    edit = (
        """sed -i 's/"checksums":.[0-9]*/"checksums":[1/' "$(dirname "$1")"/step-1/image-4/*.json"""
    )
    user.write("worker-mpi", f'#!/bin/bash\n{user.worker}-mpi "$@"\n{edit} || true\n')
    matrix = user.matrix(
        devices=two_ranks, toolchains={"a": {"worker": str(user.folder / "worker")}}
    )
    (result,) = user.json("verify", "--matrix", matrix, status=1)
    assert "node 1 (conv): ranks 0 and 1 differ in its weights" in result["reason"]
