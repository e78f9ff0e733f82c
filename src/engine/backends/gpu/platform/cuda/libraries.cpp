#include "engine/backends/gpu/platform/libraries.hpp"

#include "base/error.hpp"
#include "engine/backends/gpu/platform/cuda/check.hpp"

namespace cnnbench::gpu {
namespace {

std::string library_version(auto read) {
  std::array<int, 3> parts{};
  read(MAJOR_VERSION, &parts[0]);
  read(MINOR_VERSION, &parts[1]);
  read(PATCH_LEVEL, &parts[2]);
  return fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]);
}

}  // namespace

void check(cudnnStatus_t status, std::string_view action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED)
    throw OutOfMemoryError("the GPU has too little memory for cuDNN to {}", action);
  throw Error("cuDNN could not {}: {} {}", action, cudnnGetErrorString(status), detail.data());
}

void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw OutOfMemoryError("the GPU has too little memory for cuBLAS to {}", action);
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error("cuBLAS could not {}: {}", action, cublasGetStatusString(status));
}

const Library kDnn{"cudnn", "cuDNN", [] { return library_version(cudnnGetProperty); }};
const Library kBlas{"cublas", "cuBLAS", [] { return library_version(cublasGetProperty); }};

const std::int64_t MathLibraries::kBlasWorkspaceBytes = 32 << 20;  // cuBLAS's advice for Hopper

MathLibraries::MathLibraries(Precision precision, const Stream& stream, Address blas_workspace)
    : precision_(precision) {
  cudnnHandle_t cudnn = nullptr;
  check(cudnnCreate(&cudnn), "start");
  dnn_ = {cudnn, cudnnDestroy};
  check(cudnnSetStream(cudnn, stream.get()), "take a stream");
  cublasHandle_t cublas = nullptr;
  check(cublasCreate(&cublas), "start");
  blas_ = {cublas, cublasDestroy};
  // In this order, since a new stream resets the workspace.
  check(cublasSetStream(cublas, stream.get()), "take a stream");
  check(cublasSetWorkspace(cublas, blas_workspace, kBlasWorkspaceBytes), "take a workspace");
  check(cublasSetMathMode(cublas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "keep its sums in fp32");
}

// cuBLAS reads columns, so it is asked for the transposed product of the swapped factors.
void MathLibraries::multiply(const Matrix& left, const Matrix& right, Address product) const {
  constexpr std::array kTypes{CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF};
  const cudaDataType type = kTypes.at(static_cast<int>(element_of(precision_)));
  const auto reading = [](const Matrix& m) { return m.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const int rows = left.transposed ? left.columns : left.rows;
  const int depth = left.transposed ? left.rows : left.columns;
  const int columns = right.transposed ? right.rows : right.columns;
  const float one = 1;
  const float zero = 0;
  check(cublasGemmEx(
            blas_, reading(right), reading(left), columns, rows, depth, &one, right.values, type,
            right.columns, left.values, type, left.columns, &zero, product, type, columns,
            precision_ == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
            CUBLAS_GEMM_DEFAULT),
        "multiply");
}

}  // namespace cnnbench::gpu
