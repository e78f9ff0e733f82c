#pragma once

#include <array>

#include "base/units.hpp"
#include "engine/backends/cpu/team.hpp"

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

/// How threads share a convolution. They never wait for each other, so each transforms or copies
/// all that its part needs.
struct Division {
  /// Only the weights' gradient can be cut by inputs, and there a cut by tiles costs a sum.
  Division(Extents size, std::int64_t lanes, bool for_weights, std::int64_t threads);

  Part part(std::int64_t thread) const;
  Extents largest_part() const;

  Extents whole;
  Extents parts;     ///< how many along each side
  double cost;       ///< of the largest part, in products of two blocks
  double imbalance;  ///< its products over the mean of all threads, idle ones too
};

/// A core's second-level cache.
std::int64_t own_cache_bytes();

/// Calls `visit(range)` on nearly equal pieces of `whole`, none longer than `longest`.
template <class Visit>
void for_pieces(Range whole, std::int64_t longest, Visit visit) {
  const std::int64_t count = divide_up(whole.size(), longest);
  for (std::int64_t i = 0; i < count; ++i) {
    const Range piece = share(whole.size(), i, count);
    visit(Range{whole.begin + piece.begin, whole.begin + piece.end});
  }
}

/// One piece from each of three nested loops.
struct Step {
  Range outer;
  Range middle;
  Range inner;
};

/// Calls `visit(step, next)`, so that it can fetch ahead. After the last step `next` is null.
template <class Visit>
void for_steps(const Step& whole, std::array<std::int64_t, 3> longest, Visit visit) {
  Step current;
  for_pieces(whole.outer, longest[0], [&](Range outer) {
    for_pieces(whole.middle, longest[1], [&](Range middle) {
      for_pieces(whole.inner, longest[2], [&](Range inner) {
        const Step next{outer, middle, inner};
        if (current.inner.size() > 0) visit(current, &next);
        current = next;
      });
    });
  });
  if (current.inner.size() > 0) visit(current, nullptr);
}

}  // namespace cnnbench::cpu::tiled
