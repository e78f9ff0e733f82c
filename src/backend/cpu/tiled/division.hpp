#pragma once

#include "backend/cpu/team.hpp"

namespace cnnbench::cpu::tiled {

/// The three sides of a convolution's products, in blocks.
struct Extents {
  std::int64_t tiles = 1;
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;

  std::int64_t volume() const { return tiles * inputs * outputs; }
};

struct Part {
  Range tiles;
  Range inputs;
  Range outputs;
};

/// How threads share a convolution, and in what pieces each takes its part. Threads never wait for
/// each other, so each transforms all that its part needs.
struct Division {
  /// Only the weights' gradient can be cut by inputs, and there a cut by tiles costs a sum.
  Division(Extents size, int points, int lanes, bool for_weights, int threads);

  Part part(std::int64_t thread) const;

  Extents whole;
  Extents parts;  ///< how many along each side
  Extents piece;
  double cost;  ///< of the largest part, for one point
  /// Whether a part's transformed weights are one piece, which then serves all its tiles.
  bool keeps_weights = false;
};

/// Calls `visit(range)` on nearly equal pieces of `whole`, none longer than `longest`.
template <class Visit>
void for_pieces(Range whole, std::int64_t longest, Visit visit) {
  const std::int64_t count = (whole.size() + longest - 1) / longest;
  for (std::int64_t i = 0; i < count; ++i) {
    const Range piece = share(whole.size(), i, count);
    visit(Range{whole.begin + piece.begin, whole.begin + piece.end});
  }
}

}  // namespace cnnbench::cpu::tiled
