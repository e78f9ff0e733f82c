#pragma once

#include <map>

#include "schema/cell.hpp"
#include "system/placement.hpp"
#include "worker/protocol/job.hpp"

namespace cnnbench {

struct Ceilings {
  double flops_per_second = 0;
  double bytes_per_second = 0;  ///< 0 unless it was asked for
  Precision precision = Precision::kFp32;
};

/// Measures a device's cores in fp32, or its first GPU in `precision`, with this build's worker.
/// `task` is `kPeak` or `kCeilings`.
Ceilings measure_ceilings(const DeviceChoice& device, Precision precision, const Machine& machine,
                          Task task);

/// Measures each device once, for `percent_of_peak`.
class Peaks {
 public:
  explicit Peaks(const Machine& machine) : machine_(machine) {}

  /// Nothing where we cannot measure it: on other nodes, on cores but in fp32, or in a hybrid cell.
  /// A measurement that fails is a warning, since the cell's rate stands without it.
  std::optional<double> flops_per_second(const Cell& cell, std::vector<std::string>& warnings);

 private:
  struct Peak {
    double flops_per_second = 0;
    std::string failure;
  };

  const Machine& machine_;
  /// By device, by number of cores or first GPU, and by precision.
  std::map<std::tuple<Device, int, Precision>, Peak> known_;
};

}  // namespace cnnbench
