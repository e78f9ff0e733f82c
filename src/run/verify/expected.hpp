#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

constexpr int kTableBatchSize = 4;

/// What the reference step gives.
struct StepValues {
  double loss = 0;
  std::vector<double> gradient_norms{};  ///< by node, weights before bias
};

/// Where the installed tables are.
fs::path tables_folder();

StepValues read_expected(const fs::path& folder, const std::string& model);

}  // namespace cnnbench
