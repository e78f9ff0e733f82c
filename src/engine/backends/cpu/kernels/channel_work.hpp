#pragma once

#include <cstddef>
#include <functional>

#include "engine/backends/cpu/layout.hpp"
#include "engine/backends/cpu/simd/channels.hpp"
#include "engine/backends/cpu/team.hpp"

namespace cnnbench::cpu {

/// Divides a tensor among the current team, for work that sums over each channel and then applies
/// the sums. Where there are enough groups of channels, a thread does all three passes on a group
/// while it is in cache. Otherwise groups are cut into slices, with barriers between the passes.
class ChannelWork {
 public:
  /// `pattern` is where the run's coefficients start in an array of `pattern_size()`.
  struct Passes {
    std::function<void(const simd::Run&, std::int64_t pattern, simd::Sums)> reduce{};
    std::function<void(int channel, double first, double second)> finish{};
    std::function<void(const simd::Run&, std::int64_t pattern)> apply{};
  };

  ChannelWork(const Layout& layout, bool bf16);

  /// Any pass may be absent.
  void run(std::byte* workspace, const Passes& passes) const;
  std::int64_t workspace_bytes() const { return items() * item_bytes(); }

  double imbalance() const { return imbalance_of(items(), threads_); }
  const Layout& layout() const { return layout_; }
  double values_per_channel() const { return static_cast<double>(rows()); }

  std::int64_t pattern_size() const { return layout_.groups() * period_; }
  std::int64_t position(int channel) const;
  void set(float* pattern, int channel, double value) const;

 private:
  std::int64_t rows() const { return layout_.batch * layout_.shape.pixels(); }
  std::int64_t items() const { return layout_.groups() * slices_; }
  std::int64_t item_bytes() const;
  double* totals(std::byte* workspace, std::int64_t item) const;

  template <class Visit>
  void for_each_run(std::int64_t item, const Visit& visit) const;
  void reduce(std::byte* workspace, const Passes& passes, std::int64_t item) const;
  void finish(std::byte* workspace, const Passes& passes, std::int64_t channel) const;
  void apply(const Passes& passes, std::int64_t item) const;

  Layout layout_;
  bool bf16_;
  int threads_ = omp_get_max_threads();
  std::int64_t period_;
  std::int64_t slices_;
};

}  // namespace cnnbench::cpu
