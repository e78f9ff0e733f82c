"""A build whose libraries are all in modules, as at a site that installs them with EasyBuild."""

import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

SYSTEM = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH")
# The last is not cnnbench's own need, but hwloc's.
LIBRARIES = ["dnnl", "hwloc", "yaml-cpp", "fmt", "pugixml", "hwy", "jpeg", "png16", "udev"]
MODULEFILE = """
prepend_path("CMAKE_PREFIX_PATH", "{0}")
prepend_path("LIBRARY_PATH", "{1}")
prepend_path("LD_LIBRARY_PATH", "{1}")
"""


def patchelf(*words):
    return subprocess.check_output(["patchelf", *words], text=True).strip()


def make_modules(user):
    """Copies of the system's libraries, under names that no library of the system's answers to."""
    copies = []
    for name in LIBRARIES:
        prefix = user.folder / "apps" / name
        folder = prefix / SYSTEM.relative_to("/usr")
        folder.mkdir(parents=True)
        (prefix / "include").symlink_to("/usr/include")  # so that a compiler cache serves the build
        for file in SYSTEM.glob(f"lib{name}[._]*"):
            shutil.copy(file, folder, follow_symlinks=False)
        for package in SYSTEM.glob(f"cmake/{name}"):
            shutil.copytree(package, folder / "cmake" / name)
        copies += [file for file in folder.glob("*.so*") if not file.is_symlink()]
        user.write(f"modules/{name}.lua", MODULEFILE.format(prefix, folder))
    (user.folder / "apps/png16" / SYSTEM.relative_to("/usr") / "libpng.so").symlink_to(
        "libpng16.so"
    )
    names = {file: patchelf("--print-soname", file) for file in copies}
    for file, name in names.items():
        patchelf("--set-soname", f"site-{name}", file)
        file.with_name(f"site-{name}").symlink_to(file.name)
        for needed in set(patchelf("--print-needed", file).split()) & set(names.values()):
            patchelf("--replace-needed", needed, f"site-{needed}", file)


def test_a_build_from_modules_runs_in_a_job_that_has_none_of_them(user, slurm):
    make_modules(user)
    script = f"""source /usr/share/lmod/lmod/init/bash
module use modules; module load {" ".join(LIBRARIES)}
git clone --quiet {user.root} cnnbench; cd cnnbench; export CCACHE_BASEDIR=$PWD
cmake -B build -G Ninja -DCNNBENCH_TESTS=OFF -DCNNBENCH_CUDA=OFF; cmake --build build
cmake --install build --prefix ../installed; ldd build/bin/cnnbench build/bin/cnnbench-worker"""
    linked = set(re.findall(r"^\t(\S*?)\.so", slurm("bash", "-ec", script), re.MULTILINE))
    assert {f"site-lib{name}" for name in LIBRARIES} <= linked
    assert not {f"lib{name}" for name in LIBRARIES} & linked

    matrix = user.matrix(devices=["cpu", {"device": "cpu", "ranks_per_node": 2}])
    for number, folder in enumerate(["cnnbench", "installed/share/cnnbench"]):
        slurm("sbatch", "--wait", f"{folder}/jobs/cpu.slurm", matrix, "--out", f"out{number}")
        assert [row["status"] for row in user.rows(f"out{number}/results.csv")] == ["ok"] * 2


def test_onednn_is_swapped_by_a_path_and_under_an_rpath_by_a_preload(user):
    (built_with,) = re.findall(
        r"=> (\S*libdnnl\S*)", subprocess.check_output(["ldd", user.worker], text=True)
    )
    (user.folder / "other").mkdir()
    other = shutil.copy(built_with, user.folder / "other")
    rigid = shutil.copy(user.worker, user.folder)
    patchelf("--force-rpath", "--set-rpath", Path(built_with).parent, rigid)
    by_path = {"env": {"LD_LIBRARY_PATH": str(user.folder / "other")}}
    toolchains = {
        "path": by_path,
        "path under an RPATH": {**by_path, "worker": rigid},
        "preload under an RPATH": {"env": {"LD_PRELOAD": other}, "worker": rigid},
    }
    engines = [
        user.result(row)["runs"][0]["provenance"]["engine"]
        for row in user.run(toolchains=toolchains)
    ]
    copies = [[path for path in engine["libraries"] if "libdnnl" in path] for engine in engines]
    assert [paths == [other] for paths in copies] == [True, False, True]
