import subprocess

SMALL = ["--set", "models=lenet", "--set", "num_batches=2", "--out", "out"]


def test_an_install_works_after_it_is_moved(user):
    subprocess.run(["cmake", "--install", user.build, "--prefix", user.folder / "a"], check=True)
    prefix = (user.folder / "a").rename(user.folder / "moved to")
    user.program = prefix / "bin/cnnbench"
    said = user("run", "quickstart", *SMALL).stderr
    assert f"the shipped matrix {prefix}/share/cnnbench/configs/quickstart.yaml" in said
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
        assert "nothing was run" in user("run", matrix.name, "--dry-run").stderr


def test_the_users_file_comes_before_a_shipped_matrix_but_a_folder_does_not(user):
    (user.folder / "quickstart").mkdir()
    assert "4 cells;" in user("run", "quickstart", "--dry-run").stderr
    user.write("quickstart.yaml", "models: lenet\ndevices: cpu")
    for name in ("quickstart", "quickstart.yaml"):
        assert user("run", name, "--dry-run").stderr == "1 cell; nothing was run\n"


def test_a_name_that_is_no_matrix_lists_the_shipped_ones(user):
    flags = [["verify", "--matrix"], ["tune", "lenet", "--matrix"], ["audit", "true", "--matrix"]]
    for words in (["run"], ["submit"], *flags):
        said = user(*words, "quikstart", status=2).stderr
        assert '"quikstart" is neither a file' in said
        assert "multinode, quickstart" in said
    assert "No such file" in user("run", "./quickstart.yaml", status=2).stderr
