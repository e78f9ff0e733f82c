#pragma once

#include <cstdint>
#include <optional>

#include "engine/plan/plan.hpp"

namespace cnnbench::cpu {

/// Values ordered image, group of channels, pixel, channel in the group. One group is NHWC.
struct Layout {
  int batch = 1;
  Shape shape;
  int block = 1;  ///< channels in a group

  int groups() const { return shape.channels / block; }
  std::int64_t plane_size() const { return shape.pixels() * block; }

  std::int64_t offset(std::int64_t image, std::int64_t pixel, std::int64_t channel) const {
    return (image * groups() + channel / block) * plane_size() + pixel * block + channel % block;
  }

  /// Where the value lies that has this position in the graph's order.
  std::int64_t offset(std::int64_t position) const {
    if (groups() == 1) return position;
    const std::int64_t pixel = position / shape.channels;
    return offset(pixel / shape.pixels(), pixel % shape.pixels(), position % shape.channels);
  }
};

constexpr int kChannelsLast = 0;

/// The block that all of a network's activations share, so that no layer reorders them; or
/// `kChannelsLast`. Without `wanted`, it takes the one on which oneDNN is fastest for this CPU.
int choose_block(const Plan& plan, std::optional<int> wanted);

Layout layout_of(const Plan& plan, int buffer, int block);

}  // namespace cnnbench::cpu
