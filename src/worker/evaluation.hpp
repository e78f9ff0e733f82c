#pragma once

#include "engine/data/dataset.hpp"
#include "worker/protocol/job.hpp"
#include "worker/workloads/training.hpp"

namespace cnnbench {

struct Tally {
  std::int64_t right = 0;  ///< this and the next are of all ranks
  std::int64_t images = 0;
  input::Faults skipped{};  ///< the corrupt images of this process
  input::Faults left_out{};
};

/// Classifies each image of `split` once, with the weights as they are now. All ranks must call it
/// at once. `on_batch` is called from one thread at a time.
Tally evaluate(const Job& job, Training& training, const input::Dataset& split,
               const std::function<void()>& on_batch);

}  // namespace cnnbench
