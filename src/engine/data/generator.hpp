#pragma once

#include <functional>

#include "engine/data/dataset.hpp"

namespace cnnbench::input {

struct Blueprint {
  Format format = Format::kFolder;
  std::int64_t images = 0;
  int classes = 0;
  int seed = 0;
};

/// A JPEG with the size in pixels and bytes of one of ImageNet's. Its colours show its class,
/// whatever the seed.
Sample generate_sample(const Blueprint& blueprint, std::int64_t index);

/// Calls `on_image` from one thread at a time, and returns the bytes written.
double generate_dataset(const fs::path& folder, const Blueprint& blueprint, int threads,
                        const std::function<void()>& on_image);

}  // namespace cnnbench::input
