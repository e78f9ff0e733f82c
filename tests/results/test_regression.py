"""`compare --fail-on-regression`, on commands that print the rates that a test chose."""

from xml.etree import ElementTree

import pytest

STEADY = [1000, 1010, 990]


def run_rates(user, out, rates):
    user.write("rates", "".join(f"rate {rate}\n" for rate in rates))
    user.write("next", "#!/bin/bash\nhead -n 1 rates; sed -i 1d rates")
    toolchain = {"engine": "command", "command": "./next", "pattern": r"rate (\d+)"}
    matrix = user.matrix(toolchains={"a": toolchain}, repeats=len(rates))
    user("run", matrix, "--out", out)


def compare(user, *words, status):
    """Returns standard error, and the tag of what each case holds."""
    done = user("compare", "before", "after", *words, "--junit", "junit.xml", status=status)
    cases = ElementTree.parse(user.folder / "junit.xml").iter("testcase")
    return done.stderr, [case[0].tag for case in cases]


@pytest.mark.parametrize(
    ("before", "after", "tag", "words"),
    [
        (STEADY, [850, 860, 840], "failure", "0.850 is a regression"),
        (STEADY, [970, 980, 960], "system-out", ""),  # another night
        (STEADY, [2000, 2010, 1990], "system-out", ""),
        (STEADY, [700, 1100, 900], "skipped", "it may be noise"),
        ([1000, 1500], [500, 750], "failure", "the gap is wide"),
        ([1000, 1000], [580, 840], "skipped", "it may be noise"),
        ([1000], [900], "skipped", "could not be judged: both sides need `repeats`"),
        ([1000], [2000], "skipped", "could not be judged"),
        (STEADY, [750], "failure", "the gap is wide"),
    ],
)
def test_only_a_loss_beyond_noise_or_a_wide_gap_fails(user, before, after, tag, words):
    run_rates(user, "before", before)
    run_rates(user, "after", after)
    said, tags = compare(user, "--fail-on-regression", status=int(tag == "failure"))
    assert tags == [tag]
    assert words in said if words else said == ""
    assert compare(user, status=0) == ("", ["system-out"])


def test_fail_below_trips_on_the_noise_that_passes_here(user):
    run_rates(user, "before", STEADY)
    run_rates(user, "after", [700, 1100, 900])
    said, tags = compare(user, "--fail-on-regression", "--fail-below=0.95", status=1)
    assert "is below 0.95" in said
    assert tags == ["failure"]


def test_a_cell_that_is_no_longer_ok_fails(user):
    for out, second, status in (("before", "echo rate 5", 0), ("after", "false", 1)):
        toolchains = {
            name: {"engine": "command", "command": line, "pattern": r"rate (\d+)"}
            for name, line in (("a", "echo rate 5"), ("b", second))
        }
        user("run", user.matrix(toolchains=toolchains, repeats=2), "--out", out, status=status)
    said, tags = compare(user, "--fail-on-regression", status=1)
    assert said.startswith("Missing: lenet") and "with after:b: failed" in said
    assert tags == ["system-out", "failure"]
    assert compare(user, status=0)[1] == ["system-out", "skipped"]
