"""`init` with a real Slurm, Lmod and Environment Modules."""

import re

import pytest

OTHERS = ["PyTorch-Lightning/2.2", "torchvision/0.16", "tensorflow-probability/0.20", "ajax/1"]


def modules(user, tree, *names, lines=""):
    for name in names:
        user.write(f"{tree}/{name}", f"#%Module\n{lines}\n")


@pytest.fixture
def framework(user, scripted):
    """The lines of a module whose Python takes steps as PyTorch would."""
    variables = scripted()["env"]
    folder = variables["PATH"].split(":")[0]
    return f"prepend-path PATH {folder}\nsetenv SCRIPT {{{variables['SCRIPT']}}}"


def offers_in(user):
    """Each list of modules, with a # in front if it is only a comment."""
    text = (user.folder / "matrix.yaml").read_text()
    return ["".join(own) for own in re.findall(r"^  (#?).*modules: \[(.*)\]", text, re.M)]


def test_of_many_modules_the_newest_frameworks_are_offered_and_one_that_works_runs(
    user, slurm, module_tool, framework
):
    user.write(".bash_profile", f"export MODULEPATH={user.folder}/site")
    modules(user, "site", *OTHERS, *(f"other{n}/1.0" for n in range(300)))
    modules(user, "site", "PyTorch/1.13", "PyTorch/2.9", "PyTorch/2.10", "PyTorch/2.1-CUDA-12.1")
    modules(user, "site", "jax/0.4", lines=framework)
    modules(user, ".local/easybuild/modules/all", "TensorFlow/2.1", lines=framework)
    user.write("torch.py", "raise ImportError('libfoo.so is absent')")
    user("init", env={"PYTHONPATH": str(user.folder)})
    assert offers_in(user) == [
        *["#PyTorch/2.10", "#PyTorch/2.9", "#PyTorch/2.1-CUDA-12.1"],
        *["TensorFlow/2.1", "#jax/0.4"],
    ]
    text = (user.folder / "matrix.yaml").read_text()
    assert "libfoo.so" in text
    assert re.findall(r"^  - (/.*)", text, re.M) == [f"{user.folder}/.local/easybuild/modules/all"]
    user("submit", "matrix.yaml", "--set=models=lenet", "--wait", "--out", "out")
    assert [(row["toolchain"], row["status"]) for row in user.rows()] == [
        ("native", "ok"),
        ("tensorflow", "ok"),
    ]
    user.write("all.yaml", re.sub(r"# (\S+ \{engine)", r"\1", text))
    assert "12 cells" in user("run", "all.yaml", "--dry-run").stderr


@pytest.mark.parametrize("module_tool", ["Lmod"], indirect=True)
def test_a_module_in_a_hierarchy_comes_with_those_that_reveal_it(
    user, slurm, module_tool, framework
):
    modules(user, "site", "GCC/13", lines=f"prepend-path MODULEPATH {user.folder}/gcc")
    modules(user, "gcc", "OpenMPI/4", lines=f"prepend-path MODULEPATH {user.folder}/mpi")
    modules(user, "mpi", "PyTorch/2.1", lines=framework)
    user("init")
    assert offers_in(user) == ["GCC/13, OpenMPI/4, PyTorch/2.1"]


@pytest.mark.site(binds=False, cores=16)
def test_it_describes_the_compute_nodes_from_a_login_node_and_the_node_in_a_job(user, slurm):
    outside = user("init", "-", env={"HOME": str(user.folder)}).stdout
    assert "all (the default): 2 nodes, 16 cores, 2 GPUs" in outside
    assert "batch_size: 32" in outside
    inside = slurm("salloc", "--nodelist=right", user.program, "init", "-")
    assert "A first matrix for right:" in inside
    assert "slurm:" not in inside
