import pytest

ABSENT = {"min_images_per_second": {"vgg16": 1}}


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ({"cores": 6400}, "cores, not 6400"),
        ({"gpus": 99}, "gpus, not 99"),
        ({"min_images_per_second": {"lenet": 1e9}}, "lenet reached"),
    ],
)
def test_a_run_that_misses_an_expectation_fails(user, expect, words):
    claimed = {"CUDA_VISIBLE_DEVICES": ",".join(map(str, range(99)))}
    (row,) = user.run(status=1, expect=expect, env=claimed)
    assert row["status"] == "ok"
    assert words in user.last.stderr


def test_a_run_that_meets_them_passes(user):
    user.run(expect={"cores": 1, "min_images_per_second": {"lenet": 1e-3}})
    assert "expect" not in user.last.stderr


def test_a_rate_for_a_model_that_is_not_run_is_refused_first(user):
    for words in (["run"], ["submit", "--each-node"]):
        done = user(*words, user.matrix(expect=ABSENT), "--out", "out", status=2)
        assert 'expect has a rate for "vgg16", which no cell runs' in done.stderr
        assert "matrix.yaml:1:" in done.stderr
    matrix = user.matrix(models=["lenet", "vgg16"], expect=ABSENT)
    user("submit", matrix, "--each-node", "--only=model=lenet", "--out", "out", status=2)
    assert not (user.folder / "out").exists()


def test_a_share_of_the_matrix_says_what_it_cannot_judge(user):
    expect = {"gpus": 99, "min_images_per_second": {"lenet": 1e9}}
    user.run("--only=device=cpu", devices=["cpu", "gpu"], expect=expect)
    assert user.last.stderr.count("not judged") == 2
    assert "not judged" in user("submit", "matrix.yaml", "--dry-run").stderr
