import subprocess

SMALL = ["--set", "models=lenet", "--set", "num_batches=2", "--out", "out"]


def test_an_install_works_after_it_is_moved(user):
    subprocess.run(["cmake", "--install", user.build, "--prefix", user.folder / "a"], check=True)
    prefix = (user.folder / "a").rename(user.folder / "moved to")
    user.program = prefix / "bin/cnnbench"
    user("run", prefix / "share/cnnbench/configs/quickstart.yaml", *SMALL)
    (row,) = user.rows()
    engine = user.result(row)["runs"][0]["provenance"]["engine"]
    assert engine["program"] == str(prefix / "bin/cnnbench-worker")
    assert user.json("verify", "lenet")[0]["ok"]


def test_the_driver_links_no_engine(user):
    libraries = subprocess.run(["ldd", user.program], capture_output=True, text=True).stdout
    assert "libhwloc" in libraries
    assert not [name for name in ("dnnl", "libmpi", "libcud", "omp.so") if name in libraries]


def test_every_shipped_matrix_is_valid(user):
    matrices = sorted((user.root / "configs").glob("*.yaml"))
    assert matrices
    for matrix in matrices:
        assert "nothing was run" in user("run", matrix, "--dry-run").stderr
