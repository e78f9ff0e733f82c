#pragma once

#include "run/matrix/keys.hpp"
#include "run/matrix/network.hpp"

namespace cnnbench {

/// Sets a key of a cell whose model is chosen. It passes over a size that the model lacks, and
/// returns a note that says so.
[[nodiscard]] inline std::optional<std::string> set_from_flag(const Setting& setting,
                                                              const std::string& text, Cell& cell) {
  const std::string value = setting.standardise(text);
  if (lacks_size(cell, setting.key))
    return fmt::format("--{} has no effect on {}", setting.key, cell.model);
  setting.set(cell, value);
  return std::nullopt;
}

}  // namespace cnnbench
