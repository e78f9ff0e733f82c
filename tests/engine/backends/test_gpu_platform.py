"""Only the CUDA half of the platform layer may use NVIDIA's headers, functions and types."""

import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[3] / "src"
GPU = SOURCES / "engine/backends/gpu"
CUDA = GPU / "platform/cuda"

LIBRARIES = re.compile(r"\b(?:cu|cuda|cudnn|cublas|nccl)[A-Z]\w*|\b(?:CUDA|CUDNN|CUBLAS|NCCL)_\w+")
HEADERS = re.compile(r'^#include (?:<(?:cuda|cudnn|cublas|nccl).*>|".*/platform/cuda/.*")', re.M)
COMMENTS_AND_STRINGS = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')
SHARED_WITH_HIP = {
    *("__global__", "__device__", "__host__", "__shared__", "__align__", "__launch_bounds__"),
    *("__syncthreads", "__threadfence"),
}


def vendor_names(file):
    text = file.read_text()
    code = COMMENTS_AND_STRINGS.sub("", text)
    intrinsics = set(re.findall(r"\b__\w+", code)) if GPU in file.parents else set()
    return {*HEADERS.findall(text), *LIBRARIES.findall(code), *(intrinsics - SHARED_WITH_HIP)}


def test_no_other_file_names_the_vendor():
    files = [file for file in SOURCES.rglob("*") if file.suffix in (".cpp", ".hpp", ".cu")]
    found = {file: vendor_names(file) for file in files if CUDA not in file.parents}
    assert {file: names for file, names in found.items() if names} == {
        GPU / "platform/element.hpp": {
            '#include "engine/backends/gpu/platform/cuda/intrinsics.hpp"'
        }
    }


def test_each_kind_of_use_is_seen():
    names = set().union(*map(vendor_names, CUDA.iterdir()))
    assert names >= {"#include <nccl.h>", "cudaMalloc", "cudnnHandle_t", "CUBLAS_OP_T", "__half"}
