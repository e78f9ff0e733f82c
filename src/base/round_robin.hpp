#pragma once

#include <algorithm>
#include <cstdint>

namespace cnnbench {

/// Rounds in which each of `count` players meets at most one other, by the circle method.
class RoundRobin {
 public:
  /// Up to so many, all pairs meet. Of more, as many pairs meet, in evenly spread rounds.
  static constexpr int kMostComplete = 1024;

  explicit RoundRobin(int count) : count_(count), circle_(count + count % 2 - 1) {}

  int rounds() const {
    return std::min(circle_, kMostComplete * (kMostComplete - 1) / (circle_ + 1));
  }

  /// -1 if the player sits that round out.
  int partner(int player, int round) const {
    const auto turn = static_cast<int>(std::int64_t{round} * circle_ / rounds());
    const int other = player == circle_ ? turn : (2 * turn - player + circle_) % circle_;
    return other != player ? other : circle_ < count_ ? circle_ : -1;
  }

 private:
  int count_;
  int circle_;  ///< the players round it; with an even count the last stands in its middle
};

}  // namespace cnnbench
