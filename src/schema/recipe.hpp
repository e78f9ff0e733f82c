#pragma once

#include <array>

#include "base/names.hpp"
#include "schema/optimizer.hpp"

namespace cnnbench {

enum class Precision { kFp32, kTf32, kBf16, kFp16 };
enum class Mode { kTraining, kForward, kInput };
enum class Kernels { kTuned, kLibrary };

template <>
struct EnumNames<Precision> {
  static constexpr auto kWhat = "precision";
  static constexpr std::array kNames{"fp32", "tf32", "bf16", "fp16"};
};

template <>
struct EnumNames<Mode> {
  static constexpr auto kWhat = "mode";
  static constexpr std::array kNames{"training", "forward", "input"};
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

/// What one step computes, whatever the network and the device.
struct Recipe {
#define RECIPE(key, Type, initial, ...) Type key = initial;
#define CELL(...)
#include "schema/settings.def"
  bool dropout = true;
  int rank = 0;  ///< this process has that share of a batch which is `ranks` times as large
  int ranks = 1;

  bool training() const { return mode == Mode::kTraining; }
  bool operator==(const Recipe&) const = default;
};

}  // namespace cnnbench
