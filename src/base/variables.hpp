#pragma once

#include <string>
#include <string_view>
#include "base/files.hpp"

namespace cnnbench {

/// One shell word in which a leading `~`, `$NAME` and `${NAME}` expand, `$$` is a dollar sign, and
/// all else is literal. In a path an unset variable stops the script; elsewhere it is empty.
std::string expanding_word(std::string_view text, bool is_path);

/// Fills in `~` and variables here and now, and makes the path absolute.
fs::path expand_path(std::string_view text);

}  // namespace cnnbench
