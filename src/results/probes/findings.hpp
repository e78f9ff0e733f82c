#pragma once

#include "schema/result.hpp"

namespace cnnbench {

/// A component that a probe has found slow.
struct ProbeFault {
  std::string probe;
  std::string text;
  std::vector<std::string> hosts;  ///< by their names in Slurm, where they have one
};

/// The slow links, and each component that is behind its like on the same node or behind its PCIe
/// link.
std::vector<ProbeFault> find_probe_faults(const std::vector<Result>& results);

/// Those faults, what `links` has cleared, and what holds each cell of several ranks back, in
/// sentences.
std::vector<std::string> diagnoses(const std::vector<Result>& results);

/// That of its best repeat, which a passing disturbance does not lower.
double best_rate(const Result& result);

/// Such as `gemm of socket 1 in bf16`.
std::string probe_title(const Result& result);

}  // namespace cnnbench
