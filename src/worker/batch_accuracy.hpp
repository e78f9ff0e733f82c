#pragma once

#include "worker/workloads/training.hpp"

namespace cnnbench {

/// The shares of images whose label has the highest logit, and one of the five highest.
struct BatchAccuracy {
  double top_1;
  double top_5;
};

/// Of the last step, on all ranks, which must call it at once. The recipe must keep the logits.
BatchAccuracy accuracy_of_last_step(Training& training, int processes);

}  // namespace cnnbench
