#pragma once

#include <map>

#include "config/cell.hpp"

namespace cnnbench {

struct Ceilings {
  double flops_per_second = 0;  ///< in fp32
  double bytes_per_second = 0;  ///< 0 unless it was asked for
};

/// Measures the cores of a request with this build's worker. `task` is `kPeak` or `kCeilings`.
Ceilings measure_ceilings(const ThreadRequest& threads, const Machine& machine, Task task);

/// Measures each number of cores once, for `percent_of_peak`.
class Peaks {
 public:
  explicit Peaks(const Machine& machine) : machine_(machine) {}

  /// Nothing where we cannot measure it: anywhere but in fp32 on this node's cores.
  std::optional<double> flops_per_second(const Cell& cell);

 private:
  const Machine& machine_;
  std::map<int, std::optional<double>> by_cores_;
};

}  // namespace cnnbench
