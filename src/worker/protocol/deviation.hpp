#pragma once

#include <vector>

#include "base/json.hpp"
#include "engine/graph/parameters.hpp"

namespace cnnbench {

/// How far one tensor of a traced step is from the reference backend's (docs/verify.md).
struct Deviation {
  enum class What { kOutput, kLoss, kGradient, kUpdate, kRanks };

  What what = What::kOutput;
  int node = 0;
  Role role = Role::kWeights;
  int rank = 0;
  int step = 1;
  double error = 0;  ///< relative
};

inline Names names_of(Deviation::What) {
  return {"kind of tensor", {"output", "loss", "gradient", "update", "ranks"}};
}

Json deviations_to_json(const std::vector<Deviation>& deviations);
std::vector<Deviation> deviations_from_json(const Json& json);

}  // namespace cnnbench
