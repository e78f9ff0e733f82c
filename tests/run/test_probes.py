"""Probes as a user runs them, on small arrays."""

import json

import pytest

SMALL = {"models": [], "probe_mb": 1}


def test_a_probe_is_a_row_like_a_models(user):
    probes = ["Memory-Bandwidth", "gemm", "host_to_device"]
    rows = user.run(status=1, probes=probes, probe_mb=1, repeats=2)
    assert [(row["model"], row["unit"], row["status"]) for row in rows] == [
        ("lenet", "images/s", "ok"),
        ("memory_bandwidth", "GB/s", "ok"),
        ("gemm", "TFLOP/s", "ok"),
        ("host_to_device", "GB/s", "unavailable"),
    ]
    _, triad, gemm, copy = rows
    assert "needs a GPU" in copy["reason"]
    assert (triad["precision"], triad["images_per_second"], gemm["precision"]) == ("", "", "fp32")
    assert float(triad["ci_low"]) < float(triad["rate"]) < float(triad["ci_high"])
    for row, once, scale in [(triad, 3 << 20, 1e9), (gemm, 2 * 384**3, 1e12)]:
        result = user.result(row)
        run = result["runs"][0]
        assert run["probe"]["amount"] % once == 0
        rate = run["probe"]["amount"] * 3 / sum(run["step_seconds"]) / scale
        assert result["rates"][0] == pytest.approx(rate)
    assert list(user.rows("out/table.csv")[0])[:3] == ["model", "unit", "component"]

    user("run", "matrix.yaml", "--out", "out", "--resume", status=1)
    assert user.rows() == rows
    user("import", "out/results.csv", "--out", "again", status=1)
    pairs = user.json("compare", "out", "again")["pairs"]
    assert [pair["ratio"] for pair in pairs] == pytest.approx([1] * 3, rel=1e-3)
    user("report", "out", "--out", "site")
    assert "TFLOP/second, more is better" in (user.folder / "site/index.html").read_text()


def test_a_table_of_one_probe_is_read_back(user):
    (row,) = user.run(probes="memory_bandwidth", **SMALL)
    user("import", "out/table.csv", "--out", "again")
    (again,) = user.rows("again/results.csv")
    keys = ["model", "component", "rate", "unit"]
    assert [again[key] for key in keys] == [row[key] for key in keys]


def test_a_probe_is_held_to_expect_and_compared_between_toolchains(user):
    toolchains = {"a": {}, "b": {"kernels": "library"}}
    expect = {"min_rate": {"gemm": 1e6}}
    _, library = user.run(status=1, probes="gemm", expect=expect, toolchains=toolchains, **SMALL)
    assert "gemm reached" in user.last.stderr
    assert user.result(library)["runs"][0]["provenance"]["engine"]["product"].startswith("onednn")
    assert len(user.json("compare", "out")["pairs"]) == 1


def test_gemm_runs_in_bf16_only_where_the_cpu_has_it(user):
    has_it = user.has_bf16()
    (row,) = user.run(status=int(not has_it), probes="gemm", precision="bf16", **SMALL)
    assert row["status"] == ("ok" if has_it else "unavailable")


def test_two_ranks_sum_every_size_and_time_their_link(user, two_ranks):
    reduce, links = user.run(probes=["all_reduce", "links"], devices=two_ranks, **SMALL)
    result = user.result(reduce)
    sizes = result["runs"][0]["probe"]["all_reduce"]
    assert [size["bytes"] for size in sizes] == [2**power for power in range(3, 21)]
    assert result["rate"] == pytest.approx(2**20 / sizes[-1]["seconds"] / 1e9)
    assert result["probe_bytes"] == 2**20
    assert result["latency_us"] == pytest.approx(1e6 * sizes[0]["seconds"])
    (pair,) = user.rows("out/links.csv")
    assert list(pair)[:5] == ["a", "b", "gb_per_second", "latency_us", "verdict"]
    assert (pair["b"][-5:], pair["verdict"], links["num_batches"]) == ("rank1", "not compared", "8")
    user("merge", "out", "--out", "merged")
    assert user.rows("merged/links.csv") == [pair]


def test_the_ranks_of_a_node_must_fit_its_memory_together(user, two_ranks):
    keys = {"models": [], "probes": "all_reduce", "probe_mb": 200}
    (row,) = user.run(status=1, env={"SLURM_MEM_PER_NODE": "1000"}, **keys)
    assert (row["status"], "needs 1.2 GiB" in row["reason"]) == ("out_of_memory", True)


def test_a_rank_that_comes_late_is_named_as_the_straggler(user, two_ranks):
    # Three loops share its core, and end with it.
    late = f"""#!/bin/bash
grep -q '"probe"\\|"rank":0' "$1" || for _ in 1 2 3; do while :; do :; done & done
exec {user.worker}-mpi "$@"
"""
    user.write("late-mpi", late)
    worker = user.write("late", f'#!/bin/sh\nexec {user.worker} "$@"\n')
    keys = {"models": "resnet18", "num_classes": 10, "image_size": 128}
    (row,) = user.run(devices=two_ranks, toolchains={"a": {"worker": str(worker)}}, **keys)
    assert row["scaling_limit"] == "straggler"
    assert "for rank 1 on" in user.last.stdout


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"probes": ["gem"]}, "matrix.yaml:1:"),
        ({"probes": ["links", "LINKS"]}, "probes lists links twice"),
        ({"models": "gemm"}, "gemm is a probe and no model"),
        ({"models": [], "probes": []}, "needs `models`"),
        ({"probes": "gemm", "probe_mb": 5000}, "probe_mb"),
        ({"probes": "gemm", "expect": {"min_images_per_second": {"gemm": 1}}}, "under min_rate"),
    ],
)
def test_a_mistake_is_refused_with_its_place(user, keys, words):
    assert words in user("run", user.matrix(**keys), status=2).stderr


@pytest.mark.parametrize("words", [["models", "gemm"], ["verify", "gemm"], ["tune", "gemm"]])
def test_the_commands_for_models_refuse_a_probe(user, words):
    assert "is a probe" in user(*words, status=2).stderr


def test_a_worker_that_has_no_probes_says_so(user):
    refusal = {"event": "error", "status": "unavailable", "reason": 'no setting "probe"'}
    script = f"""#!/bin/bash
grep -q '"probe":"' "$1" && echo '{json.dumps(refusal)}' >> "$2" && exit 1
exec {user.worker} "$@"
"""
    toolchains = {"old": {"worker": str(user.write("old", script))}}
    rows = user.run(status=1, probes="gemm", toolchains=toolchains)
    assert [row["status"] for row in rows] == ["ok", "unavailable"]
