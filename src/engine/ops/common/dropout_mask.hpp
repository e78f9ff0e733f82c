#pragma once

#include "base/random.hpp"

namespace cnnbench {

struct Plan;

/// What dropout multiplies each element by, in one step. Every backend drops the same elements.
class DropoutMask {
 public:
  /// That of a node which is no dropout keeps everything.
  DropoutMask(const Plan& plan, int node, std::int64_t step);

  constexpr void set_step(std::int64_t step) { key_ = split_mix(seed_ + step) + first_draw_; }

  constexpr double factor(std::int64_t element) const {
    return draw(grain_ == 1 ? element : element / grain_);
  }

  /// For an element, or under stochastic depth for an image.
  constexpr double draw(std::int64_t index) const {
    return uniform(0, key_ + static_cast<std::uint64_t>(index)) < threshold_ ? 0 : kept_factor_;
  }

 private:
  std::int64_t grain_ = 1;  ///< elements that share a draw
  std::uint64_t seed_ = 0;
  std::uint64_t first_draw_ = 0;  ///< of this rank, in the batch of all ranks
  std::uint64_t key_ = 0;
  double threshold_ = -1;
  double kept_factor_ = 1;
};

}  // namespace cnnbench
