#pragma once

#include "engine/backends/gpu/platform/device.hpp"
#include "engine/backends/gpu/platform/runtime.hpp"

namespace cnnbench::gpu {

struct Library {
  const char* key;   ///< in results, such as `cudnn`
  const char* name;  ///< in messages, such as `cuDNN`
  std::string (*version)();
};

extern const Library kRuntime, kDriver, kDnn, kBlas, kCollectives;

/// A matrix as it lies in memory, row after row.
struct Matrix {
  Address values;
  int rows = 0;
  int columns = 0;
  bool transposed = false;  ///< how a product reads it

  Matrix flipped() const { return {values, rows, columns, !transposed}; }
};

/// The vendor's libraries for networks and for matrices, bound to one stream.
class MathLibraries {
 public:
  static const std::int64_t kBlasWorkspaceBytes;

  MathLibraries(Precision precision, const Stream& stream, Address blas_workspace);

  const Handle& dnn() const { return dnn_; }
  /// Sums in fp32.
  void multiply(const Matrix& left, const Matrix& right, Address product) const;

 private:
  Precision precision_;
  Handle dnn_;
  Handle blas_;
};

}  // namespace cnnbench::gpu
