"""How ranks are started inside a job, at sites of several kinds."""

import json
import os
import shutil

import pytest

TWO_BY_TWO = {"device": "cpu", "nodes": 2, "ranks_per_node": 2}
ONE_EACH = {"device": "cpu", "nodes": 2, "cores": 1}
unbound = pytest.mark.site(binds=False, gpus=4)
with_two_cores = pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")


def ranks(user):
    paths = sorted(user.folder.glob("out/cells/*/rank-*/run.json"))
    return [json.loads(path.read_text()) for path in paths]


def across_nodes(user, slurm, jobs, *options, status=0, **keys):
    script = jobs / "multinode.slurm"
    slurm("sbatch", "--wait", *options, script, user.matrix(**keys), "--out", "out", status=status)
    return user.rows()


@unbound
@with_two_cores
def test_ranks_divide_a_node_that_slurm_does_not_bind(user, slurm, jobs):
    across_nodes(user, slurm, jobs, devices=TWO_BY_TWO)
    folders = sorted(user.folder.glob("out/cells/*/rank-*"))
    pools = [json.loads((f / "job.json").read_text())["settings"]["pools"][0] for f in folders]
    assert pools[:2] == pools[2:]
    assert not set(pools[0]) & set(pools[1])


@unbound
@with_two_cores
def test_ranks_on_one_cpu_fail_their_cell(user, slurm, jobs):
    crowded = {"threads": "inherit", "env": {"OMP_NUM_THREADS": "1"}}
    crowded["setup"] = ["[[ $0 != */run.sh ]] || taskset -pc 0 $$"]
    (row,) = across_nodes(
        user, slurm, jobs, status=1, devices=TWO_BY_TWO, toolchains={"a": crowded}
    )
    assert (row["status"], row["images_per_second"]) == ("failed", "")
    assert row["reason"] == "ranks 0 and 1 both ran on CPU 0 of left"


@unbound
@pytest.mark.parametrize("request_", ["--gres=gpu:1", "--gpus-per-node=1", "--comment=none"])
def test_a_step_gets_the_gpus_that_its_cell_counts(user, slurm, request_):
    launcher = user.build / "share/cnnbench/launcher.bash"
    report = "sh -c 'echo $CUDA_VISIBLE_DEVICES > seen-$SLURM_PROCID'"
    script = user.write("job", f"#!/bin/bash\nsource {launcher}\nstart_by_srun 2 1 3 {report}\n")
    slurm("sbatch", "--wait", "--nodes=2", "--exclusive", request_, script)
    assert [path.read_text() for path in user.folder.glob("seen-*")] == ["0,1,2\n"] * 2


@pytest.fixture
def simulated(user, gpus):
    if not (user.build / "stand-in").exists():
        pytest.skip("this build has no CUDA")
    del gpus["CUDA_VISIBLE_DEVICES"]
    return {"simulated": {"env": gpus}}


@unbound
def test_each_rank_across_nodes_trains_on_a_gpu_of_its_own(user, slurm, jobs, simulated):
    devices = {"device": "gpu", "nodes": 2, "ids": [1, 3]}
    keys = {"devices": devices, "toolchains": simulated, "num_batches": 1}
    (row,) = across_nodes(user, slurm, jobs, "--gres=gpu:1", status=1, **keys)
    assert "simulated" in row["reason"]
    used = [
        (rank["provenance"]["host"]["name"], rank["provenance"]["engine"]["gpus"][0]["uuid"][:6])
        for rank in ranks(user)
    ]
    assert used == [(host, card) for host in ("left", "right") for card in ("GPU-01", "GPU-03")]


@unbound
@pytest.mark.parametrize(("options", "count"), [([], 2), (["--gres=gpu:3"], 3)])
def test_the_gpu_job_benchmarks_as_many_gpus_as_it_asked_for(user, slurm, jobs, options, count):
    line = "echo {count} $CUDA_VISIBLE_DEVICES >> seen; echo 5"
    toolchains = {"mine": {"engine": "command", "command": line, "pattern": "^(5)$"}}
    matrix = user.matrix(devices=["gpu", {"device": "gpu", "count": 4}], toolchains=toolchains)
    slurm("sbatch", "--wait", *options, jobs / "gpu.slurm", matrix, "--out", "out")
    assert [row["label"] for row in user.rows()] == [f"GPUx{count}", "GPUx4"]
    assert (user.folder / "seen").read_text() == f"{count} {'0,1,2'[: 2 * count - 1]}\n4 0,1,2,3\n"


@pytest.fixture
def noting_srun(user):
    """A toolchain's variables that put an srun first which notes how it was called."""
    script = f"""#!/bin/bash
[[ $1 == --mpi=list ]] || echo "${{SLURM_MPI_TYPE-default}} $MARK" >> {user.folder}/calls
exec /usr/bin/srun "$@"
"""
    user.write("site/bin/srun", script)
    return {"PATH": f"{user.folder}/site/bin:$PATH", "MARK": "toolchain"}


def test_the_launcher_starts_in_the_toolchain_with_the_plugin_that_it_names(
    user, slurm, jobs, noting_srun
):
    toolchains = {"found": {"env": noting_srun}, "named": {"env": noting_srun, "mpi": "none"}}
    found, named = across_nodes(
        user, slurm, jobs, status=1, devices=ONE_EACH, toolchains=toolchains
    )
    first, its_all_reduce, second = (user.folder / "calls").read_text().splitlines()
    assert its_all_reduce == first
    assert first in ("pmix toolchain", "pmi2 toolchain")
    assert second == "none toolchain"
    assert (found["status"], named["images_per_second"]) == ("ok", "")


@pytest.mark.parametrize(
    ("library", "default", "offered", "chosen"),
    [
        ("libmpi.so.40 => /apps/openmpi/lib", "none", "pmi2 pmix", "pmix"),
        ("libmpi.so.40 => /apps/openmpi/lib", "pmi2", "pmi2 pmix", "pmix"),
        ("libmpi.so.40 => /apps/openmpi/lib", "pmix_v4", "pmi2 pmix", ""),
        ("libmpi.so.40 => /apps/openmpi/lib", "none", "pmi2", "pmi2"),
        ("libmpi.so.12 => /apps/impi/lib", "pmix", "pmi2 pmix", "pmi2"),
        ("libmpich.so.12 => /usr/lib", "pmi2", "pmi2 pmix", ""),
        ("libmpi_gnu_123.so.12 => /opt/cray/pe/lib64", "cray_shasta", "pmi2 pmix", ""),
        ("libmpi_unheard_of.so => /apps/lib", "none", "pmi2 pmix", ""),
    ],
)
def test_the_sites_plugin_stays_unless_the_mpi_needs_another(
    user, slurm, library, default, offered, chosen
):
    share = user.build / "share/cnnbench"
    script = f"""source {share}/toolchain.bash; source {share}/launcher.bash
ldd() {{ echo '{library}'; }}
scontrol() {{ echo 'MpiDefault    = {default}'; }}
srun() {{ echo {offered}; }}
choose_mpi_plugin worker; echo $SLURM_MPI_TYPE"""
    assert slurm("bash", "-ec", script) == chosen


def test_a_purge_leaves_slurm_and_each_rank_gets_the_modules_worker(user, slurm, jobs, noting_srun):
    (user.folder / "own").mkdir()
    for suffix in ("", "-mpi"):
        shutil.copy(f"{user.worker}{suffix}", user.folder / "own")
    user.write("modules/scheduler.lua", f'prepend_path("PATH", "{user.folder}/site/bin")')
    user.write("modules/own.lua", f'prepend_path("PATH", "{user.folder}/own")')
    matrix = user.matrix(devices=ONE_EACH, toolchains={"own": {"modules": "own"}})
    lines = "source /usr/share/lmod/lmod/init/bash; module use modules; module load scheduler"
    script = user.write("job", f"#!/bin/bash\n{lines}\n{user.program} run {matrix} --out out\n")
    slurm("sbatch", "--wait", "--nodes=2", "--exclusive", script)
    assert (user.folder / "calls").exists()
    programs = {rank["provenance"]["engine"]["program"] for rank in ranks(user)}
    assert programs == {str(user.folder / "own/cnnbench-worker-mpi")}


def test_ranks_reports_are_found_on_a_disk_that_remembers_absence(user, slurm):
    forgetful = f"LD_PRELOAD={user.build}/tests/faults/libforgetful-nfs.so"
    command = f"{forgetful} {user.program} run {user.matrix(devices=ONE_EACH)} --out out"
    slurm("sbatch", "--wait", "--nodes=2", "--exclusive", "--wrap", command)
    assert user.rows()[0]["status"] == "ok"


@pytest.mark.parametrize("inside", [[], ["srun", "--nodes=1", "--ntasks=1"]])
def test_a_run_under_salloc_measures_the_allocation(user, slurm, inside):
    matrix = user.matrix(devices=["cpu", {"device": "cpu", "nodes": 2}])
    allocation = ["salloc", "--nodes=2", "--exclusive", "--mem=1000"]
    # A site's default for memory is exported beside the job's own.
    clashing = [*inside, "env", "SLURM_MEM_PER_CPU=100"]
    slurm(*allocation, *clashing, user.program, "run", matrix, "--out", "out")
    one, two = user.rows()
    assert (one["host"], two["nodes"]) == ("left", "2")
    assert (
        int(two["device_count"]) == 2 * int(one["device_count"]) == 2 * user.json("node")["cores"]
    )
