#pragma once

#include "base/names.hpp"

namespace cnnbench {

enum class Status { kOk, kDiverged, kOutOfMemory, kTimeout, kUnavailable, kIncomplete, kFailed };

template <>
struct EnumNames<Status> {
  static constexpr auto kWhat = "status";
  static constexpr std::array kNames{"ok",          "diverged",   "out_of_memory", "timeout",
                                     "unavailable", "incomplete", "failed"};
};

}  // namespace cnnbench
