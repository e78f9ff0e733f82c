#pragma once

#include "engine/backends/cpu/team.hpp"

// What the hardware can do. Each is the best of several tries, with the whole team at work.
namespace cnnbench::cpu {

/// In fp32. Call it before `effective_isa`, which may hold our kernels below the CPU's best.
double peak_flops_per_second(Team& team);

/// Bytes read and written, on arrays far larger than the caches if `memory_limit` allows.
double memory_bytes_per_second(Team& team, double memory_limit);

}  // namespace cnnbench::cpu
