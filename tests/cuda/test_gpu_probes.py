"""The probes on the stand-in, whose times mean nothing."""

import pytest


@pytest.fixture
def probed(user, gpus):
    def run(probes, env=None, **keys):
        keys = {"models": [], "probes": probes, "probe_mb": 1, "devices": "gpu", **keys}
        rows = user.run(status=1, env={**gpus, **(env or {})}, **keys)
        return [user.result(row) for row in rows]

    return run


def test_each_gpu_is_probed_alone(probed):
    results = probed(["memory_bandwidth", "host_to_device", "gemm"], precision=["tf32", "bf16"])
    assert all("simulated" in result["reason"] for result in results)
    runs = [result["runs"][0] for result in results]
    assert [run["gpus"][0]["bus_id"][6] for run in runs] == list("01" + "0011" + "0101")
    once = [2 << 20] * 2 + [1 << 20] * 4 + [2 * 512**3] * 4
    assert [run["probe"]["amount"] % each for run, each in zip(runs, once, strict=True)] == [0] * 10
    assert [run["probe"]["bytes"] for run in runs[-4:]] == [1 << 20] * 2 + [1 << 19] * 2


def test_nccl_sums_every_size_and_a_wrong_sum_fails_the_cell(user, probed):
    (result,) = probed("all_reduce")
    assert "simulated" in result["reason"]
    assert len(result["runs"][0]["probe"]["all_reduce"]) == 18
    (user.folder / "out").rename(user.folder / "sound")
    (result,) = probed("all_reduce", {"STAND_IN_WRONG_SUM": "4096"})
    assert result["status"] == "failed"
    assert "4096 bytes gave a wrong sum: 0 in place of 41, at byte 4092" in result["reason"]


def test_all_pairs_of_four_gpus_are_timed(probed):
    (result,) = probed("links", {"CUDA_VISIBLE_DEVICES": "0,1,2,3", "STAND_IN_SLOW_LINK": "1 2"})
    links = result["runs"][0]["probe"]["links"]
    assert [end["name"][-4:] for end in links["endpoints"]] == ["gpu0", "gpu1", "gpu2", "gpu3"]
    rates = dict(zip(zip(links["a"], links["b"], strict=True), links["gb_per_second"], strict=True))
    assert (len(rates), min(rates, key=rates.get)) == (6, (1, 2))
