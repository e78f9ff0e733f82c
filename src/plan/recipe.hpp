#pragma once

#include <array>

#include "base/names.hpp"

namespace cnnbench {

enum class Precision { kFp32, kTf32, kBf16, kFp16 };
enum class Mode { kTraining, kForward };
enum class Kernels { kTuned, kLibrary };
enum class Optimizer { kSgd, kMomentum, kRmsProp, kAdam };

template <>
struct EnumNames<Precision> {
  static constexpr auto kWhat = "precision";
  static constexpr std::array kNames{"fp32", "tf32", "bf16", "fp16"};
};

template <>
struct EnumNames<Mode> {
  static constexpr auto kWhat = "mode";
  static constexpr std::array kNames{"training", "forward"};
};

template <>
struct EnumNames<Kernels> {
  static constexpr auto kWhat = "kernels";
  static constexpr std::array kNames{"tuned", "library"};
};

template <>
struct EnumNames<Optimizer> {
  static constexpr auto kWhat = "optimizer";
  static constexpr std::array kNames{"sgd", "momentum", "rmsprop", "adam"};
};

// The formulas that use these are in docs/method.md.
constexpr double kRmsPropDecay = 0.9;
constexpr double kRmsPropEpsilon = 1.0;
constexpr double kAdamBeta1 = 0.9;
constexpr double kAdamBeta2 = 0.999;
constexpr double kAdamEpsilon = 1e-8;
constexpr double kRunningAverageDecay = 0.9;

/// What one step computes, whatever the network and the device.
struct Recipe {
  int batch_size = 32;
  Precision precision = Precision::kFp32;
  Mode mode = Mode::kTraining;
  Kernels kernels = Kernels::kTuned;
  Optimizer optimizer = Optimizer::kSgd;
  double learning_rate = 1e-4;
  double weight_decay = 4e-5;
  double momentum = 0.9;
  int seed = 0;
  bool dropout = true;
  int rank = 0;  ///< this process has that share of a batch which is `ranks` times as large
  int ranks = 1;

  bool training() const { return mode == Mode::kTraining; }
  bool operator==(const Recipe&) const = default;
};

/// How many values the optimizer keeps for each parameter.
constexpr int state_count(Optimizer optimizer) {
  if (optimizer == Optimizer::kSgd) return 0;
  return optimizer == Optimizer::kMomentum ? 1 : 2;
}

}  // namespace cnnbench
