"""A part that fails beside a sound measurement is named."""

import shutil

import pytest


@pytest.fixture
def failing(user):
    """Gives the driver a worker of its own, which fails in jobs that match a pattern."""

    def install(pattern):
        (user.folder / "bin").mkdir()
        user.program = shutil.copy(user.program, user.folder / "bin")
        (user.folder / "share").symlink_to(user.build / "share")
        refuse = f"[[ $1$(< $1) =~ {pattern} ]] && echo broken on purpose && exit 3"
        for name in ("", "-mpi"):
            user.write(
                f"bin/cnnbench-worker{name}",
                f'#!/bin/bash\n{refuse}\nexec {user.worker}{name} "$@"\n',
            )

    return install


def test_a_peak_that_cannot_be_measured_is_a_warning_on_every_cell(user, failing):
    failing("task...peak")
    for row in user.run(seed=[1, 2]):
        assert (row["status"], row["percent_of_peak"]) == ("ok", "")
        assert "no percent_of_peak" in row["warnings"]
        assert "broken on purpose" in row["warnings"]


def test_a_single_rank_that_fails_is_a_warning(user, failing, two_ranks):
    failing("single-rank")
    (row,) = user.run(devices=two_ranks)
    assert (row["status"], row["scaling_efficiency"]) == ("ok", "")
    assert "no scaling_efficiency" in row["warnings"]
