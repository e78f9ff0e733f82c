def test_pytorch_runs_the_probes_on_the_same_work_as_the_native_engine(user, envs, two_ranks):
    torch = {"engine": "pytorch", "env": {"PATH": f"{envs}/torch/bin:$PATH"}}
    probes = ["memory_bandwidth", "gemm", "all_reduce"]
    rows = user.run(models=[], probes=probes, probe_mb=1, toolchains={"native": {}, "torch": torch})
    assert [row["toolchain"] for row in rows] == ["native", "torch"] * 3
    for native, peer, once in zip(
        rows[::2], rows[1::2], [3 << 20, 2 * 384**3, 1 << 20], strict=True
    ):
        assert native["probe_bytes"] == peer["probe_bytes"]
        assert user.result(peer)["runs"][0]["probe"]["amount"] % once == 0
    sizes = user.result(rows[-1])["runs"][0]["probe"]["all_reduce"]
    assert [size["bytes"] for size in sizes] == [2**power for power in range(3, 21)]
