#include "engine/backends/gpu/queue.hpp"

#include "base/error.hpp"

namespace cnnbench::gpu {
namespace {

constexpr std::int64_t kCublasWorkspace = 32 << 20;  // what cuBLAS's manual advises for Hopper

std::string version_text(auto read) {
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

std::string cudnn_version() { return version_text(cudnnGetProperty); }
std::string cublas_version() { return version_text(cublasGetProperty); }

Queue::Queue(Precision precision, bool urgent)
    : precision_(precision),
      stream_(urgent),
      scratch_(scratch_bytes(card_.multiprocessors)),
      cublas_workspace_(kCublasWorkspace) {
  stream_.clear(scratch_);
  cudnnHandle_t cudnn = nullptr;
  check(cudnnCreate(&cudnn), "start");
  cudnn_.reset(cudnn);
  check(cudnnSetStream(cudnn, stream_.get()), "take a stream");
  cublasHandle_t cublas = nullptr;
  check(cublasCreate(&cublas), "start");
  cublas_.reset(cublas);
  // In this order, since a new stream resets the workspace.
  check(cublasSetStream(cublas, stream_.get()), "take a stream");
  check(cublasSetWorkspace(cublas, cublas_workspace_.address(), kCublasWorkspace),
        "take a workspace");
  check(cublasSetMathMode(cublas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "keep its sums in fp32");
}

void Queue::launch(const Kernel& kernel) const {
  const Launcher launcher{stream_.get(), card_.multiprocessors, scratch_.address()};
  check(gpu::launch(kernel, element_of(precision_), launcher), "launch a kernel");
}

// cuBLAS reads columns, so it is asked for the transposed product of the swapped factors.
void Queue::multiply(const Matrix& left, const Matrix& right, Address product) const {
  constexpr std::array kTypes{CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF};
  const cudaDataType type = kTypes.at(static_cast<int>(element_of(precision_)));
  const auto reading = [](const Matrix& m) { return m.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const int rows = left.transposed ? left.columns : left.rows;
  const int depth = left.transposed ? left.rows : left.columns;
  const int columns = right.transposed ? right.rows : right.columns;
  const float one = 1;
  const float zero = 0;
  check(cublasGemmEx(
            cublas_.get(), reading(right), reading(left), columns, rows, depth, &one, right.values,
            type, right.columns, left.values, type, left.columns, &zero, product, type, columns,
            precision_ == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
            CUBLAS_GEMM_DEFAULT),
        "multiply");
}

void Queue::fill_with_noise(Address memory, std::int64_t bytes, int stream) const {
  constexpr std::int64_t kLargestPart = std::int64_t{1} << 35U;  // whose rows an int can count
  for (std::int64_t done = 0; done + kPackBytes <= bytes; done += kLargestPart) {
    const std::int64_t packs = std::min(kLargestPart, bytes - done) / kPackBytes;
    launch(Noise{flat_extent(packs), packs, memory + done, stream});
  }
}

void Queue::resize_workspace(std::int64_t bytes) {
  stream_.synchronise();
  workspace_ = {};
  workspace_ = Memory(bytes);
}

Action own_action(std::vector<Kernel> kernels) {
  return {kOwnKernels, [kernels = std::move(kernels)](const Queue& queue) {
            for (const Kernel& kernel : kernels) queue.launch(kernel);
          }};
}

Action followed_by(Action first, Action second) {
  return {std::move(first.name),
          [start = std::move(first.run), end = std::move(second.run)](const Queue& queue) {
            start(queue);
            end(queue);
          },
          std::max(first.workspace_bytes, second.workspace_bytes)};
}

}  // namespace cnnbench::gpu
