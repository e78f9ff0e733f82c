"""Workers that misbehave. Each is a script in place of the real one."""

import pytest


def run_beside_a_good_cell(user, script, **keys):
    worker = user.write("worker", f"#!/bin/bash\n{script}\n")
    toolchains = {"bad": {"worker": str(worker)}, "good": {}}
    bad, good = user.run(status=1, toolchains=toolchains, **keys)
    assert (bad["images_per_second"], good["status"]) == ("", "ok")
    user.wait_until(lambda: not user.processes())
    return bad


def in_a_benchmark(user, script):
    """Works as the real worker does for anything but a benchmark."""
    return f'grep -q \'"task":"benchmark"\' "$1" || exec {user.worker} "$@"\n{script}'


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("kill -SEGV $$", "SIGSEGV"),
        ("kill -ILL $$", "illegal instruction"),
        ("sleep 1000 & echo it broke; exit 3", "status 3: it broke"),
        ("true", "without reporting"),
        ('echo nonsense >> "$2"', "not an event"),
    ],
)
def test_a_crash_has_a_reason(user, script, reason):
    row = run_beside_a_good_cell(user, in_a_benchmark(user, script))
    assert row["status"] == "failed"
    assert reason in row["reason"]


@pytest.mark.parametrize(
    ("edit", "status", "reason"),
    [
        ('s/"batch_size":4/"batch_size":2/', "failed", "used batch_size 2, not 4"),
        ('s/"epsilon"/"e"/; s/"bias":true/"bias":false/', "failed", "another network"),
        ('s/"seed"/"future":1,"seed"/', "unavailable", '"future"'),
    ],
)
def test_a_worker_that_does_other_work_gives_no_rate(user, edit, status, reason):
    script = f'sed \'{edit}\' "$1" > edited.json; exec {user.worker} edited.json "$2"'
    row = run_beside_a_good_cell(user, in_a_benchmark(user, script))
    assert row["status"] == status
    assert reason in row["reason"]


def with_events_edited(user, edit):
    """The real worker's events reach the driver through sed."""
    return in_a_benchmark(
        user, f'{user.worker} "$1" true.jsonl; sed -E \'{edit}\' true.jsonl >> "$2"'
    )


@pytest.mark.parametrize(
    ("edit", "status", "reason"),
    [
        ('s/"parameters_finite":true/"parameters_finite":false/', "diverged", "some parameters"),
        ('/"step"/s/"seconds":[^,}]*/"seconds":0/', "failed", "a step of no time"),
    ],
)
def test_impossible_events_give_no_rate(user, edit, status, reason):
    row = run_beside_a_good_cell(user, with_events_edited(user, edit))
    assert (row["status"], reason in row["reason"]) == (status, True), row["reason"]


def test_threads_that_left_their_cores_are_named(user):
    script = with_events_edited(user, r's/"affinity":\[\[[0-9]+/"affinity":[[4000/')
    (row,) = user.run(
        toolchains={"a": {"worker": str(user.write("w", f"#!/bin/bash\n{script}\n"))}}
    )
    assert "4000, not" in row["warnings"]
    assert user.last.stderr.count("threads ended on CPUs") == 1


def test_the_watchdog_ends_a_hang(user):
    row = run_beside_a_good_cell(user, in_a_benchmark(user, "sleep 1000"), watchdog="3s")
    assert row["status"] == "timeout"
    assert "no progress" in row["reason"]


def test_the_time_limit_ends_a_busy_cell(user):
    (row,) = user.run(status=1, num_batches=10_000_000, timeout="1s")
    assert (row["status"], row["images_per_second"]) == ("timeout", "")


def test_a_missing_worker_is_unavailable(user):
    (row,) = user.run(status=1, toolchains={"gone": {"worker": "/nowhere/cnnbench-worker"}})
    assert row["status"] == "unavailable"
    assert "/nowhere/cnnbench-worker" in row["reason"]
