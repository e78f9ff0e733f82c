"""What `run` and `submit` say before the work starts."""

import pytest

TWO = {"a": {}, "b": {}}


@pytest.fixture(params=["run", "submit"])
def dry_run(request, user, without_slurm):
    return lambda *words, **keys: (
        user(request.param, user.matrix(**keys), "--dry-run", *words).stderr
    )


@pytest.mark.parametrize(
    ("repeats", "words"), [(1, "no verdict"), (2, "only a wide gap"), ([5, 1], "no verdict")]
)
def test_too_few_repeats_are_named_with_the_number_to_set(dry_run, repeats, words):
    said = dry_run(toolchains=TWO, repeats=repeats)
    assert words in said
    assert "--set repeats=5" in said


def test_nothing_is_said_of_enough_repeats_or_of_one_toolchain(dry_run):
    assert "repeats" not in dry_run("--set", "repeats=3", toolchains=TWO)
    assert "repeats" not in dry_run("--only", "toolchain=a", toolchains=TWO)
    assert "repeats" not in dry_run(models=["lenet", "trivial"], probes=["gemm", "links"])


@pytest.mark.parametrize(("repeats", "verdict"), [(1, "inconclusive"), (2, "slower")])
def test_the_note_comes_first_and_is_true(user, repeats, verdict):
    toolchains = {
        name: {"engine": "command", "command": f"echo {rate}", "pattern": r"^(\d+)$"}
        for name, rate in [("a", 100), ("b", 10)]
    }
    user.run(toolchains=toolchains, repeats=repeats)
    assert user.last.stderr.startswith(f"With `repeats: {repeats}`")
    assert user.json("compare", "out")["pairs"][0]["verdict"] == verdict


def test_an_absent_module_tree_is_named(user, dry_run):
    (user.folder / "there").mkdir()
    trees = ["there", "absent", "$NOT_SET_ANYWHERE/all"]
    said = dry_run(modulepath=trees, toolchains={"a": {"modules": "x"}})
    assert f"{user.folder}/absent is not a folder" in said
    assert "the variable NOT_SET_ANYWHERE" in said
    assert "/there" not in said
