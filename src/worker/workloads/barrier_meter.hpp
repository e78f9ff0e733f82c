#pragma once

#include <ctime>
#include <mutex>
#include <vector>

#include "engine/backends/cpu/cpu_session.hpp"

namespace cnnbench {

/// A thread that spins at a barrier looks busy. This samples every thread fifty times for each
/// second of its CPU time, and counts how often it is inside the OpenMP runtime. There can be one
/// at a time.
class BarrierMeter {
 public:
  explicit BarrierMeter(cpu::CpuSession& session);
  BarrierMeter(const BarrierMeter&) = delete;
  BarrierMeter& operator=(const BarrierMeter&) = delete;
  ~BarrierMeter();

  /// Nothing until there are enough samples.
  static std::optional<double> waiting_share();

 private:
  std::mutex mutex_;
  std::vector<timer_t> timers_;
};

}  // namespace cnnbench
