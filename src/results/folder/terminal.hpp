#pragma once

#include "results/folder/sheet.hpp"

// Text that fits a terminal.
namespace cnnbench {

inline constexpr std::size_t kTerminalColumns = 100;

/// Breaks long lines between words, and indents what follows a break. A word is never cut, since it
/// may be a path to copy.
std::string wrap_lines(const std::string& text, std::size_t indent = 2);

/// A wide sheet becomes several, one below the other, which each begin with its first `keys`
/// columns.
std::string to_narrow_text(const Sheet& sheet, std::size_t keys);

}  // namespace cnnbench
