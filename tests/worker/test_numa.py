"""A batch split over NUMA nodes. hwloc is told that each of two real cores is a node."""

import json
import os

import learnable
import pytest
from train_lines import ALONE, figures


@pytest.fixture(autouse=True)
def two_nodes(user, two_cores, monkeypatch):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    monkeypatch.setenv("HWLOC_SYNTHETIC", "pack:2 [numa] core:1 pu:1(indexes={},{})".format(*cpus))
    monkeypatch.setenv("HWLOC_THISSYSTEM", "1")
    user.write("tiny.json", learnable.NETWORK)
    return cpus


def numa_of(row):
    return row["numa_nodes"], row["numa_parts"], row["numa_reason"]


def losses(user, row):
    return user.result(row)["runs"][0]["losses"]


def test_the_split_trains_the_same_batch_as_one_team(user, two_nodes):
    keys = {"optimizer": "adam", "learning_rate": 1e-3, "batch_size": 6, "num_classes": 10}
    whole, split = user.run(numa_split=["off", "auto"], **keys)
    assert (numa_of(whole), numa_of(split)) == (("2", "1", "numa_split is off"), ("2", "2", ""))
    assert losses(user, split) == pytest.approx(losses(user, whole), rel=1e-3)
    run = user.result(split)["runs"][0]
    assert float(split["rate"]) == pytest.approx(3 * 6 / sum(run["step_seconds"]), rel=1e-3)
    assert (split["ranks"], split["global_batch_size"]) == ("1", "6")
    assert int(split["bytes_per_step"]) > 0
    assert "the batch was split over the 2 NUMA nodes" in user.last.stderr
    events = (user.folder / "out/cells" / split["cell"] / "events.jsonl").read_text()
    assert json.loads(events.splitlines()[-1])["affinity"] == [[cpu] for cpu in two_nodes]
    assert (
        "numa_parts: auto has 2, and off has 1" in user("compare", "out", "--by=numa_split").stdout
    )


def test_each_part_takes_its_own_images_from_disk(user):
    learnable.write_idx(user.folder / "data")
    # In inference, batch norm has no statistics that the split could change.
    keys = {"models": "tiny.json", "data": "data", "mode": "forward"}
    whole, split = user.run(numa_split=["off", "required"], **keys)
    assert split["numa_parts"] == "2"
    assert losses(user, split) == pytest.approx(losses(user, whole), rel=1e-5)
    assert (split["input_bytes_per_step"], split["bytes_per_step"]) == (
        whole["input_bytes_per_step"],
        "",
    )


def test_a_deterministic_split_repeats_its_bits_and_a_burn_in_replays_them(user):
    keys = {"models": "tiny.json", "deterministic": True, "optimizer": "momentum"}
    (row,) = user.run(repeats=2, duration="0.5s", **keys)
    assert (row["numa_parts"], int(row["replayed_steps"]) > 0) == ("2", True)
    user("run", user.matrix(repeats=2, **keys), "--out", "steps")
    (path,) = user.folder.glob("steps/cells/*/result.json")
    first, second = json.loads(path.read_text())["runs"]
    assert first["losses"] == second["losses"]
    assert first["communication"]["weights_checksum"] == second["communication"]["weights_checksum"]


def test_verify_checks_the_split_too(user):
    (result,) = user.json("verify", "tiny.json")
    assert (result["ok"], result["numa_parts"], result["warnings"]) == (True, 2, [])


def test_a_profile_counts_the_work_of_all_parts(user):
    def flops(split):
        flags = ["--model=tiny.json", "--batch_size=4", "--num_batches=2", "--device=cpu"]
        user("train", *flags, f"--numa_split={split}", "--trace_file=trace.json")
        events = json.loads((user.folder / "trace.json").read_text())["traceEvents"]
        return sum(event["args"]["flops"] for event in events)

    assert flops("required") == flops("off") > 0


def test_a_worker_that_cannot_split_trains_the_batch_whole(user):
    reason = 'this worker does not know the setting "numa_parts"; it may be older than the driver'
    refusal = json.dumps({"event": "error", "status": "unavailable", "reason": reason})
    script = f"""#!/bin/bash
grep -q numa_parts "$1" && echo '{refusal}' >> "$2" && exit 1
exec {user.worker} "$@"
"""
    toolchains = {"old": {"worker": str(user.write("old-worker", script))}}
    auto, required = user.run(numa_split=["auto", "required"], toolchains=toolchains, status=1)
    assert (auto["status"], auto["numa_parts"]) == ("ok", "1")
    assert "too old" in auto["numa_reason"]
    assert (required["status"], required["reason"]) == ("unavailable", reason)


def test_without_memory_for_two_copies_only_a_deterministic_cell_fails(user):
    # A part is planned with 128 MiB for the program, and each has half of this.
    grant = {"SLURM_MEM_PER_NODE": "250"}
    free, fixed = user.run(models="tiny.json", deterministic=[False, True], env=grant, status=1)
    assert (free["status"], free["numa_parts"]) == ("ok", "1")
    assert "not enough memory" in free["numa_reason"]
    assert fixed["status"] == "out_of_memory"
    assert "`numa_split: off` needs less" in fixed["reason"]


def test_the_largest_batch_is_one_that_divides(user):
    keys = {"models": "trivial", "image_size": 1024, "num_classes": 2, "num_batches": 1}
    (row,) = user.run(
        batch_size="max", numa_split="required", env={"SLURM_MEM_PER_NODE": "450"}, **keys
    )
    assert (row["numa_parts"], int(row["batch_size"]) % 2) == ("2", 0)


def test_the_accuracy_of_a_split_batch_is_that_of_the_whole(user):
    split = user(*ALONE, "--num_intra_threads=2", "--numa_split=required")
    assert figures(split.stdout) == pytest.approx(figures(user(*ALONE).stdout), abs=0.0011)
