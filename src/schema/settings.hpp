#pragma once

#include <functional>
#include <string>
#include <vector>

#include "schema/cell.hpp"
#include "schema/roles.hpp"

namespace cnnbench {

/// A row of settings.def, for code that handles any setting.
struct Setting {
  std::string key;
  /// The value in its standard spelling.
  std::function<std::string(const Cell&)> show;
  /// Throws an `InputError` on a bad value.
  std::function<void(Cell&, std::string_view)> set{};
  unsigned roles = kNoRole;
  std::string values{};  ///< those that it takes, in words
  std::string flag{};    ///< of `train`; empty if it has none
  std::string meaning{};

  bool has(unsigned any) const { return (roles & any) != 0; }
  bool is_default(const Cell& cell) const { return show(cell) == show({}); }
  std::string standardise(std::string_view text) const;
};

const std::vector<Setting>& declared_settings();

}  // namespace cnnbench
