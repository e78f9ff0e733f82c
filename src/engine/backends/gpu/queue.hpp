#pragma once

#include <cublas_v2.h>
#include <cudnn.h>

#include "engine/backends/gpu/kernels/launch.hpp"
#include "engine/backends/gpu/platform/device.hpp"
#include "engine/backends/gpu/platform/runtime.hpp"

namespace cnnbench::gpu {

void check(cudnnStatus_t status, std::string_view action);
void check(cublasStatus_t status, std::string_view action);

/// Such as `9.19.0`.
std::string cudnn_version();
std::string cublas_version();

/// A matrix as it lies in memory, row after row.
struct Matrix {
  Address values;
  int rows = 0;
  int columns = 0;
  bool transposed = false;  ///< how a product reads it

  Matrix flipped() const { return {values, rows, columns, !transposed}; }
};

/// A stream, with all that its work must not share with another stream's.
class Queue {
 public:
  Queue(Precision precision, bool urgent);

  const Stream& stream() const { return stream_; }
  cudnnHandle_t cudnn() const { return cudnn_.get(); }

  void launch(const Kernel& kernel) const;
  /// Sums in fp32.
  void multiply(const Matrix& left, const Matrix& right, Address product) const;
  void fill_with_noise(Address memory, std::int64_t bytes, int stream = 0) const;

  const Memory& workspace() const { return workspace_; }
  void resize_workspace(std::int64_t bytes);

 private:
  Precision precision_;
  Card card_ = current_card();
  Stream stream_;
  Memory scratch_;
  Memory cublas_workspace_;
  Memory workspace_;
  Owned<cudnnHandle_t, cudnnDestroy> cudnn_;
  Owned<cublasHandle_t, cublasDestroy> cublas_;
};

/// One way to do an operation, with its addresses bound.
struct Action {
  std::string name;
  std::function<void(const Queue&)> run;
  std::int64_t workspace_bytes = 0;
};

inline constexpr auto kOwnKernels = "own";

Action own_action(std::vector<Kernel> kernels);
/// Both in turn, under the name of the first.
Action followed_by(Action first, Action second);

}  // namespace cnnbench::gpu
