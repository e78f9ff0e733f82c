#pragma once

#include "base/random.hpp"

namespace cnnbench {

struct Plan;

/// What dropout multiplies each element by, in one step. Every backend drops the same elements.
class DropoutMask {
 public:
  DropoutMask(const Plan& plan, int node, std::int64_t step);

  constexpr void set_step(std::int64_t step) { key_ = split_mix(seed_ + step) + first_element_; }

  constexpr double factor(std::int64_t element) const {
    return uniform(0, key_ + static_cast<std::uint64_t>(element)) < threshold_ ? 0 : kept_factor_;
  }

 private:
  std::uint64_t seed_;
  std::uint64_t first_element_;  ///< of this rank, in the batch of all ranks
  std::uint64_t key_ = 0;
  double threshold_;
  double kept_factor_;
};

}  // namespace cnnbench
