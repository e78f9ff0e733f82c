#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cnnbench {

/// An enum gives its words through a function `names_of(Enum)` beside it.
struct Names {
  const char* what;
  std::vector<std::string> all;  ///< in the order of the enumerators
};

template <class Enum>
std::string name_of(Enum value) {
  return names_of(value).all.at(static_cast<std::size_t>(value));
}

/// The position of `text` among `names`, whatever its letter case; else an error with a hint.
inline std::size_t find_name(std::string_view what, std::string_view text,
                             const std::vector<std::string>& names) {
  const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
    return fold_name(name) == fold_name(text);
  });
  if (found == names.end()) {
    throw InputError("unknown {} {}; {}", what, quote(text), suggest(text, names));
  }
  return static_cast<std::size_t>(found - names.begin());
}

template <class Enum>
Enum parse_name(std::string_view text) {
  const Names names = names_of(Enum{});
  return static_cast<Enum>(find_name(names.what, text, names.all));
}

}  // namespace cnnbench
