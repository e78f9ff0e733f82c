#pragma once

#include <string>
#include <vector>

namespace cnnbench {

/// Rows of text; the first holds the headings.
using Sheet = std::vector<std::vector<std::string>>;

/// RFC 4180. Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string to_csv(const Sheet& sheet);
std::string without_formula_guard(std::string field);

/// Aligned columns for a terminal. Those with only numbers are flush right.
std::string to_text(const Sheet& sheet);

}  // namespace cnnbench
