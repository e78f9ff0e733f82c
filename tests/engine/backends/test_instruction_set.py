"""Our own kernels keep to the instruction set that oneDNN is capped to."""

import json
import platform
import shlex
import subprocess

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the caps are x86's")

BEST_TARGETS = {"SSE4.1": "SSE4", "AVX": "SSE4", "AVX2": "AVX2", "AVX-512": "AVX3"}


def test_the_vector_target_follows_the_cap(user):
    caps = ["SSE41", "AVX", "AVX2", "AVX512_CORE"]
    for row in user.run(toolchains={cap: {"env": {"ONEDNN_MAX_CPU_ISA": cap}} for cap in caps}):
        engine = user.result(row)["runs"][0]["provenance"]["engine"]
        assert engine["vector_target"] == BEST_TARGETS[engine["instruction_set"]]


@pytest.mark.parametrize("flags", ["-march=native", "-march=skylake-avx512", "-mavx2 -mfma"])
def test_a_sites_flags_do_not_reach_the_kernels(user, flags):
    entries = json.loads((user.build / "compile_commands.json").read_text())
    (entry,) = (entry for entry in entries if entry["file"].endswith("simd/product.cpp"))
    compiler, *options = shlex.split(entry["command"])
    # CMake puts CXXFLAGS before a target's own options.
    command = [compiler, *flags.split(), *(word for word in options if word.startswith("-m"))]
    macros = subprocess.check_output([*command, "-dM", "-E", "-xc++", "/dev/null"], text=True)
    assert "__SSE2__" in macros
    assert "__AVX" not in macros
