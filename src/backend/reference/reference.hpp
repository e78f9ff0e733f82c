#pragma once

#include <memory>

#include "backend/session.hpp"

namespace cnnbench::reference {

/// Plain loops in float64 over an unfused plan: the yardstick for every other backend. It ignores
/// the recipe's precision and kernels. Throws `OutOfMemoryError` if it needs over `memory_limit`.
std::unique_ptr<Session> make_session(const Graph& graph, const Recipe& recipe, bool inspect,
                                      double memory_limit);

}  // namespace cnnbench::reference
