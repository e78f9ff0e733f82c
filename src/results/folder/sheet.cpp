#include "results/folder/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace cnnbench {
namespace {

bool is_figure(const std::string& text) { return text == "-" || parse_number(text).has_value(); }

std::string csv_field(std::string text) {
  for (std::size_t valid = 0; (valid = valid_utf8_length(text)) < text.size();) text[valid] = '?';
  const std::string_view start = trim(text).substr(0, 1);
  if (start.find_first_of("=+-@") == 0 && !is_figure(text)) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + join(split(text, '"'), "\"\"") + '"';
}

/// In a terminal, where an East Asian character takes two columns. fmt pads by that.
std::size_t width(const std::string& text) {
  const std::size_t field = 2 * text.size() + 1;
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

}  // namespace

std::string to_csv(const Sheet& sheet) {
  std::string csv;
  for (std::vector<std::string> row : sheet) {
    std::ranges::transform(row, row.begin(), csv_field);
    csv += join(row, ",") + "\r\n";
  }
  return csv;
}

std::string without_formula_guard(std::string field) {
  if (field.starts_with('\'') && field.find_first_of("=+-@") == 1) field.erase(0, 1);
  return field;
}

std::string to_text(const Sheet& sheet) {
  std::vector<std::size_t> widths(sheet.at(0).size());
  std::vector<bool> numeric(widths.size(), true);
  for (const auto& row : sheet) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width(row[i]));
      if (&row != sheet.data() && !row[i].empty() && !is_figure(row[i])) numeric[i] = false;
    }
  }
  std::string text;
  for (std::vector<std::string> row : sheet) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i].insert(numeric[i] ? 0 : row[i].size(), widths[i] - width(row[i]), ' ');
    }
    const std::string line = join(row, "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace cnnbench
