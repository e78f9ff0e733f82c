#include "engine/backends/cpu/tiled/division.hpp"

#include <unistd.h>

#include <algorithm>

namespace cnnbench::cpu::tiled {
namespace {

Extents largest_of(Extents whole, Extents parts) {
  return {divide_up(whole.tiles, parts.tiles), divide_up(whole.inputs, parts.inputs),
          divide_up(whole.outputs, parts.outputs)};
}

/// Transforming a value takes about as long as 12 multiply-adds.
double part_cost(Extents whole, Extents parts, std::int64_t lanes, bool for_weights) {
  const Extents own = largest_of(whole, parts);
  const double transform = static_cast<double>(12) / static_cast<double>(lanes);
  const int weight_passes = for_weights && parts.tiles > 1 ? 2 : 1;
  const std::int64_t transformed =
      own.tiles * (own.inputs + own.outputs) + weight_passes * own.inputs * own.outputs;
  const double narrow = own.outputs == 1 ? 1.25 : 1;
  return narrow * static_cast<double>(own.volume()) + transform * static_cast<double>(transformed);
}

}  // namespace

Division::Division(Extents size, std::int64_t lanes, bool for_weights, std::int64_t threads)
    : whole(size), cost(part_cost(size, {}, lanes, for_weights)) {
  for (std::int64_t inputs = 1; inputs <= (for_weights ? std::min(threads, whole.inputs) : 1);
       ++inputs) {
    for (std::int64_t outputs = 1; outputs <= std::min(threads / inputs, whole.outputs);
         ++outputs) {
      const Extents other{std::min(whole.tiles, threads / inputs / outputs), inputs, outputs};
      const double other_cost = part_cost(whole, other, lanes, for_weights);
      if (other_cost >= cost) continue;
      parts = other;
      cost = other_cost;
    }
  }
  imbalance =
      static_cast<double>(largest_part().volume() * threads) / static_cast<double>(whole.volume());
}

Part Division::part(std::int64_t thread) const {
  return {share(whole.tiles, thread / parts.outputs / parts.inputs, parts.tiles),
          share(whole.inputs, thread / parts.outputs % parts.inputs, parts.inputs),
          share(whole.outputs, thread % parts.outputs, parts.outputs)};
}

Extents Division::largest_part() const { return largest_of(whole, parts); }

std::int64_t own_cache_bytes() {
  constexpr std::int64_t kLeast = std::int64_t{256} << 10U;  // also where the size is not known
  static const std::int64_t kBytes = std::max<std::int64_t>(kLeast, sysconf(_SC_LEVEL2_CACHE_SIZE));
  return kBytes;
}

}  // namespace cnnbench::cpu::tiled
