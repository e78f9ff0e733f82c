#pragma once

#include "engine/ops/common/state.hpp"

namespace cnnbench::reference {

using Offsets = std::vector<std::int64_t>;

/// `count` offsets that are `step` apart.
Offsets evenly_spaced(std::int64_t count, std::int64_t step);

/// A matrix whose element `(i, j)` is `values[rows[i] + columns[j]]`.
template <class Value>
struct View {
  Value* values;
  const Offsets& rows;
  const Offsets& columns;
};

/// `c += a * b`, on all threads. No two elements of `c` may share their place.
void multiply_add(const State& state, const View<const double>& a, const View<const double>& b,
                  const View<double>& c);

}  // namespace cnnbench::reference
