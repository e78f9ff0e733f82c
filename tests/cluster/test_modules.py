import re
import shutil
import subprocess

import pytest

LMOD = "source /usr/share/lmod/lmod/init/bash"
SMALL = "--set models=lenet --set num_batches=2 --out out"


def bash(user, script):
    done = subprocess.run(["bash", "-ec", script], cwd=user.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def prefix(user):
    bash(user, f"cmake --install {user.build} --prefix installed")
    return user.folder / "installed"


@pytest.mark.parametrize("language", ["lua", "tcl"])
def test_the_installed_modulefiles_work(user, prefix, language):
    out = bash(
        user,
        f"{LMOD}; module use {prefix}/share/cnnbench/modules/{language}; module help cnnbench\n"
        f"module load cnnbench; cnnbench run $CNNBENCH_SHARE/configs/quickstart.yaml {SMALL}",
    )
    assert "man cnnbench" in out
    assert user.rows()[0]["status"] == "ok"


def test_a_toolchain_gets_its_modules_worker_after_a_purge(user, prefix):
    user.write("modules/stray.lua", 'setenv("MKL_STRAY", "1")')
    toolchains = {"site": {"modules": "cnnbench"}, "typo": {"modules": "cnnbenc/1"}}
    bash(
        user,
        f"{LMOD}; module use modules {prefix}/share/cnnbench/modules/lua; module load stray\n"
        f"! {user.program} run {user.matrix(toolchains=toolchains)} --out out",
    )
    site, typo = user.rows()
    engine = user.result(site)["runs"][0]["provenance"]["engine"]
    assert engine["program"] == str(prefix / "bin/cnnbench-worker")
    assert "MKL_STRAY" not in engine["variables"]
    assert typo["status"] == "unavailable"
    assert "cnnbenc/1" in typo["reason"]


def test_a_copy_of_an_installed_job_script_knows_its_prefix(user, prefix, slurm):
    shutil.copy(prefix / "share/cnnbench/jobs/cpu.slurm", user.folder)
    slurm("sbatch", "--wait", "cpu.slurm", user.matrix(), "--out", "out")
    assert str(prefix) in user.result(user.rows()[0])["runs"][0]["provenance"]["engine"]["program"]


def test_completion_offers_commands_flags_and_models(user, prefix):
    def offers(*words):
        return bash(
            user,
            f"source {prefix}/share/bash-completion/completions/cnnbench\n"
            f"COMP_WORDS=(cnnbench {' '.join(words)}) COMP_CWORD={len(words)}\n"
            f"_cnnbench {user.program} {words[-1]} {('cnnbench', *words)[-2]}\n"
            "echo ${COMPREPLY[*]}",
        ).split()

    assert offers("su") == ["submit"]
    assert offers("run", "--res") == ["--resume"]
    assert offers("verify", "vgg") == ["vgg11", "vgg16", "vgg19"]


def test_recipes_are_in_style_and_resolve(user, eb):
    recipes = user.root / "easybuild"
    assert "FAIL" not in bash(user, f"{eb} --check-style {recipes}/*.eb")
    out = bash(user, f"{eb} -Dr --robot-paths={recipes}: {recipes}/cnnbench-*-2025b*.eb")
    assert "oneDNN-3.9.1-GCC-14.3.0" in out
    assert "oneDNN-3.9.1-intel-compilers" in out
    assert "cuDNN-9.10.1.4-CUDA-12.9.1" in out


def test_every_recipe_that_downloads_has_a_checksum(user):
    texts = [path.read_text() for path in user.root.glob("easybuild/*.eb")]
    downloading = [text for text in texts if "source_urls" in text]
    assert downloading
    assert all(
        re.search(r"^checksums = \['[0-9a-f]{64}'\]", text, re.MULTILINE) for text in downloading
    )


def test_a_cuda_recipe_builds_only_for_cards_that_its_cudnn_serves(user):
    texts = [path.read_text() for path in user.root.glob("easybuild/cnnbench-*CUDA*.eb")]
    kinds = {
        ("'7.0'" in text, int(re.search(r"'cuDNN', '9\.(\d+)", text)[1]) <= 10) for text in texts
    }
    assert kinds == {(True, True), (False, False)}


def test_easybuild_builds_a_module_that_runs(user, eb):
    # Laid out as the checkout's own build, so that a compiler cache can serve it. EasyBuild's
    # wrapper of the compiler is new each time, and matters only to the links, which keep it.
    layout = (
        "--sourcepath=$PWD --try-amend=generator=Ninja --try-amend=build_cmd=ninja "
        "--try-amend='install_cmd=ninja install' "
        "--try-amend='separate_build_dir=cnnbench-0.1.0/build'"
    )
    bash(
        user,
        f"git -C {user.root} archive --prefix=cnnbench-0.1.0/ HEAD | gzip > cnnbench-0.1.0.tar.gz\n"
        f"cp {user.root}/easybuild/cnnbench-0.1.0.eb .; export CCACHE_BASEDIR=$PWD\n"
        "export CCACHE_COMPILER=$(command -v c++)\n"
        f"{eb} {layout} cnnbench-0.1.0.eb\n"
        "module use eb/modules/all; module load cnnbench\n"
        "cnnbench run $CNNBENCH_SHARE/configs/quickstart.yaml --set num_batches=2 --out out",
    )
    assert {row["status"] for row in user.rows()} == {"ok"}
