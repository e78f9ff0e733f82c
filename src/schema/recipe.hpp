#pragma once

#include <cstdint>

#include "base/names.hpp"
#include "schema/optimizer.hpp"

namespace cnnbench {

enum class Precision { kFp32, kTf32, kBf16, kFp16 };
enum class Mode { kTraining, kForward, kInput };
enum class Kernels { kTuned, kLibrary };
enum class AllReducePrecision { kFp32, kHalf };

inline Names names_of(Precision) { return {"precision", {"fp32", "tf32", "bf16", "fp16"}}; }
inline Names names_of(Mode) { return {"mode", {"training", "forward", "input"}}; }
inline Names names_of(Kernels) { return {"kernels", {"tuned", "library"}}; }
inline Names names_of(AllReducePrecision) { return {"all_reduce_precision", {"fp32", "half"}}; }
inline Names names_of(Optimizer) {
  return {"optimizer", {"sgd", "momentum", "rmsprop", "adam", "adamw"}};
}

/// What one step computes, whatever the network and the device.
struct Recipe {
#define RECIPE(key, Type, initial, ...) Type key = initial;
#define CELL(...)
#include "schema/settings.def"
  bool dropout = true;
  /// If not 0, the first timed step and each multiple of this report their batch's accuracy.
  int accuracy_every = 0;
  /// The steps over which the learning rate rises and falls; 0 keeps it constant.
  std::int64_t schedule_steps = 0;
  int rank = 0;  ///< this process has that share of a batch which is `ranks` times as large
  int ranks = 1;

  bool training() const { return mode == Mode::kTraining; }
  bool operator==(const Recipe&) const = default;
};

}  // namespace cnnbench
