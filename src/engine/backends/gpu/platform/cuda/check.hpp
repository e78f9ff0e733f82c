#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <nccl.h>

#include <string_view>

namespace cnnbench::gpu {

/// These throw `OutOfMemoryError` or `Error` unless `status` is success.
void check(cudaError_t status, std::string_view action);
void check(cudnnStatus_t status, std::string_view action);
void check(cublasStatus_t status, std::string_view action);
void check(ncclResult_t status, std::string_view action);

}  // namespace cnnbench::gpu
