#pragma once

#include "schema/recipe.hpp"

// What the calling thread's GPU can do. Each is the best of a few runs on random values.
namespace cnnbench::gpu {

/// In a large matrix product by the vendor's library.
double peak_flops_per_second(Precision precision);
/// Read plus written, in a copy on the device.
double memory_bytes_per_second();
/// From pinned memory.
double host_to_device_bytes_per_second();

}  // namespace cnnbench::gpu
