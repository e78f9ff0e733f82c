"""Private module trees, and `module` in `setup`, with the real tools."""

import json
import shutil
import subprocess

import pytest

RECIPE = """easyblock = 'Bundle'
name = 'fresh'
version = '1.0'
homepage = 'none'
description = 'A module that has just been made'
toolchain = SYSTEM
modextravars = {'MKL_FROM': 'easybuild'}
moduleclass = 'tools'
"""


def modulefile(user, tree, name="tool/1"):
    """Results keep the variables that begin with MKL_, so this one tells where it came from."""
    user.write(f"{tree}/{name}", f"#%Module\nsetenv MKL_FROM {tree}\n")


def origin(run):
    return run["provenance"]["engine"].get("variables", {}).get("MKL_FROM")


def origins(user):
    return {row["toolchain"]: origin(user.result(row)["runs"][0]) for row in user.rows()}


def test_a_toolchains_trees_come_before_the_matrixs_and_the_sites(user, module_tool):
    for tree in ("site", "shared", "one", "two"):
        modulefile(user, tree)
    modulefile(user, "site", "other/1")
    toolchains = {
        "shared": {"modules": "tool/1"},
        "list": {"modules": "tool/1", "modulepath": ["one", "two"]},
        "colons": {"modules": "tool/1", "modulepath": "~/two:one:$MODULEPATH"},
        "device": {"modules": "tool/1", "cpu": {"modulepath": "$TREE"}},
        "site": {"modules": "other/1"},
        "setup": {"setup": "module load tool/1"},
    }
    user.run(modulepath="shared", toolchains=toolchains, env={"TREE": str(user.folder / "one")})
    assert list(origins(user).values()) == ["shared", "one", "two", "one", "site", "shared"]


def test_module_works_in_setup_alone_and_its_failure_counts(user, module_tool):
    modulefile(user, "site")
    user.write("env.sh", "ml tool")
    toolchains = {
        "line": {"setup": ["module purge", "module load tool"]},
        "sourced": {"setup": "source env.sh"},
        "typo": {"setup": "module load tol"},
    }
    typo = user.run(toolchains=toolchains, status=1)[-1]
    assert origins(user) == {"line": "site", "sourced": "site", "typo": None}
    assert (typo["status"], "tol" in typo["reason"]) == ("unavailable", True)


def test_a_missing_tree_is_named_and_the_sites_module_is_not_used_instead(user, module_tool):
    modulefile(user, "site")
    toolchains = {"plain": {}, "mine": {"modules": "tool/1"}}
    plain, mine = user.run(modulepath="tpyo", toolchains=toolchains, status=1)
    assert (plain["status"], mine["status"]) == ("ok", "unavailable")
    assert f"the modulepath {user.folder}/tpyo is not a folder" in mine["reason"]


def test_a_trees_name_stays_text(user, module_tool):
    name = "a b;$(touch made)'`touch made`"
    if module_tool == "Lmod":  # which cannot read Tcl below a folder with a space
        user.write(f"{name}/tool/1.lua", 'setenv("MKL_FROM", "odd")')
    else:
        user.write(f"{name}/tool/1", "#%Module\nsetenv MKL_FROM odd\n")
    user.run(toolchains={"a": {"modules": "tool", "modulepath": name}})
    assert origins(user) == {"a": "odd"}
    assert not (user.folder / "made").exists()


@pytest.mark.parametrize("module_tool", ["Lmod"], indirect=True)
def test_a_module_is_found_though_lmods_cache_is_older(user, module_tool):
    modulefile(user, "own", "old/1")
    caching = {"LMOD_CACHED_LOADS": "yes", "LMOD_SHORT_TIME": "0"}
    user.run(toolchains={"a": {"setup": ["module use own", "module avail"]}}, env=caching)
    (user.folder / "out").rename(user.folder / "before")
    assert list(user.folder.glob("**/spiderT*"))
    modulefile(user, "own")
    user.run(toolchains={"a": {"modules": "tool/1", "modulepath": "own"}}, env=caching)
    assert origins(user) == {"a": "own"}


def test_it_reaches_verify_every_rank_and_a_resumed_run(user, module_tool, two_ranks):
    modulefile(user, "own")
    modulefile(user, "moved")
    keys = {"devices": two_ranks, "toolchains": {"a": {"modules": "tool", "modulepath": "own"}}}
    user.run(**keys)
    ranks = [json.loads(path.read_text()) for path in user.folder.glob("out/*/*/rank-*/run.json")]
    assert list(map(origin, ranks)) == ["own", "own"]
    assert user.json("verify", "--matrix", "matrix.yaml")[0]["ok"]
    user.run("--resume", **keys)
    user.run("--resume", **keys, modulepath="moved", status=2)
    assert "cannot resume" in user.last.stderr


def test_a_fresh_easybuild_module_runs_in_a_job_and_from_the_page(user, slurm, eb):
    user.write("fresh-1.0.eb", RECIPE)
    subprocess.run(["bash", "-ec", f"{eb} fresh-1.0.eb"], cwd=user.folder, check=True)
    (row,) = user.run(modulepath="eb", toolchains={"a": {"modules": "fresh/1.0"}}, status=1)
    assert f"fresh/1.0 is in {user.folder}/eb/modules/all, so give that" in row["reason"]
    (user.folder / "out").rename(user.folder / "wrong")

    toolchain = {"modules": "fresh/1.0", "env": {"PATH": f"{user.build}/bin:$PATH"}}
    toolchains = {"a": {**toolchain, "setup": "module list"}}
    devices = ["cpu", {"device": "cpu", "nodes": 2, "cores": 1, "label": "both"}]
    matrix = user.matrix(modulepath="eb/modules/all", toolchains=toolchains, devices=devices)
    user("submit", matrix, "--wait", "--out", "out")
    assert [origin(user.result(row)["runs"][0]) for row in user.rows()] == ["easybuild"] * 2
    shutil.rmtree(user.folder / "out/parts/cpu1-1")
    slurm("sbatch", "--wait", "--chdir=/", "out/scripts/cpu1.slurm")

    user("report", "out", "--out", "site")
    blocks = (user.folder / "site/index.md").read_text().split("```\n")
    script = user.write("job", next(text for text in blocks if text.startswith("#!/bin/bash -l")))
    slurm("sbatch", "--wait", "--export=NONE", "--chdir=site", "--output=log", script)
    log = (user.folder / "site/log").read_text()
    assert "1) fresh/1.0" in log
    assert "total images/sec" in log
