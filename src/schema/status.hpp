#pragma once

#include "base/names.hpp"

namespace cnnbench {

enum class Status { kOk, kDiverged, kOutOfMemory, kTimeout, kUnavailable, kIncomplete, kFailed };

inline Names names_of(Status) {
  return {"status",
          {"ok", "diverged", "out_of_memory", "timeout", "unavailable", "incomplete", "failed"}};
}

}  // namespace cnnbench
