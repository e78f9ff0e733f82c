#pragma once

#include "engine/backends/gpu/storage.hpp"
#include "engine/data/synthetic.hpp"

namespace cnnbench::gpu {

/// Brings the next batch to the GPU on a stream of its own, while a step runs on the last.
class BatchUploader {
 public:
  explicit BatchUploader(const Storage& storage);

  /// From pinned memory, which is free again on return.
  void stage(const BatchView& batch) const;
  /// Puts the staged batch where the step reads it.
  void deliver(const Queue& queue) const;

 private:
  const Storage& storage_;
  Stream copies_{false};
  Memory images_;
  Memory labels_;
  StreamEvent delivered_;
};

}  // namespace cnnbench::gpu
