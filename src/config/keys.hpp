#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/cell.hpp"

namespace cnnbench {

/// A key of the matrix that holds one value for each cell, and so may be swept.
struct Setting {
  std::string key;
  /// Throws an `InputError` on a bad value.
  std::function<void(Cell&, std::string_view)> set;
  /// The value in its standard spelling.
  std::function<std::string(const Cell&)> show;

  std::string standardise(std::string_view text) const;
};

/// The model comes first.
const std::vector<Setting>& all_settings();

const Setting& find_setting(std::string_view key);

}  // namespace cnnbench
