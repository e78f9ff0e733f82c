#include "backend/cpu/tiled/division.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/units.hpp"

namespace cnnbench::cpu::tiled {
namespace {

/// A core's own cache, and what it may expect of the shared one, whose size virtual machines
/// misstate.
std::int64_t cache_bytes() {
  constexpr std::int64_t kShared = std::int64_t{4} << 20U;
  return kShared + std::max(0L, sysconf(_SC_LEVEL2_CACHE_SIZE));
}

Extents largest_part(Extents whole, Extents parts) {
  return {divide_up(whole.tiles, parts.tiles), divide_up(whole.inputs, parts.inputs),
          divide_up(whole.outputs, parts.outputs)};
}

/// In products of two blocks. Transforming a value takes about as long as 12 multiply-adds.
double part_cost(Extents whole, Extents parts, int lanes, bool for_weights) {
  const Extents own = largest_part(whole, parts);
  const double transform = 12.0 / lanes;
  const int weight_passes = for_weights && parts.tiles > 1 ? 2 : 1;
  const std::int64_t transformed =
      own.tiles * (own.inputs + own.outputs) + weight_passes * own.inputs * own.outputs;
  const double narrow = own.outputs == 1 ? 1.25 : 1;
  return narrow * static_cast<double>(own.volume()) + transform * static_cast<double>(transformed);
}

Extents choose_parts(Extents whole, int lanes, bool for_weights, std::int64_t threads) {
  Extents best;
  for (std::int64_t inputs = 1; inputs <= (for_weights ? std::min(threads, whole.inputs) : 1);
       ++inputs) {
    for (std::int64_t outputs = 1; outputs <= std::min(threads / inputs, whole.outputs);
         ++outputs) {
      const Extents parts{std::min(whole.tiles, threads / inputs / outputs), inputs, outputs};
      if (part_cost(whole, parts, lanes, for_weights) < part_cost(whole, best, lanes, for_weights))
        best = parts;
    }
  }
  return best;
}

}  // namespace

Division::Division(Extents size, int points, int lanes, bool for_weights, int threads)
    : whole(size),
      parts(choose_parts(size, lanes, for_weights, threads)),
      piece(largest_part(whole, parts)),
      cost(part_cost(whole, parts, lanes, for_weights)) {
  const std::int64_t block_bytes =
      std::int64_t{points} * lanes * lanes * std::int64_t{sizeof(float)};
  keeps_weights = piece.inputs * piece.outputs * block_bytes <= cache_bytes();
  if (keeps_weights) {
    piece.tiles = std::min<std::int64_t>(piece.tiles, 64 / lanes);
  } else {
    // Enough tiles to pay for transforming the weights again, which beats reading them from memory.
    piece = {std::min<std::int64_t>(piece.tiles, 128 / lanes), 128 / lanes, 48 / lanes};
  }
}

Part Division::part(std::int64_t thread) const {
  return {share(whole.tiles, thread / parts.outputs / parts.inputs, parts.tiles),
          share(whole.inputs, thread / parts.outputs % parts.inputs, parts.inputs),
          share(whole.outputs, thread % parts.outputs, parts.outputs)};
}

}  // namespace cnnbench::cpu::tiled
