#include "results/import/grid.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/lines.hpp"
#include "base/text.hpp"
#include "results/folder/sheet.hpp"

namespace cnnbench {
namespace {

/// Adds a line to a row, and returns whether a quoted field is still open at its end.
/// By hand, since csv.h needs a fixed count of columns, and libcsv runs on after `"Fast" GPUs,`.
bool split_line(std::string_view line, char delimiter, bool quoted,
                std::vector<std::string>& fields) {
  if (quoted) {
    fields.back() += '\n';
  } else {
    fields.emplace_back();
  }
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"' && quoted && line.substr(i, 2) == "\"\"") {
      fields.back() += line[++i];
    } else if (c == '"' && (quoted || trim(fields.back()).empty())) {
      quoted = !quoted;
    } else if (c == delimiter && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  return quoted;
}

std::string tidy(std::string field, char delimiter) {
  if (delimiter == '|') field = replace_all(field, "**", "");  // Markdown's bold
  return without_formula_guard(
      std::string(trim(replace_all(replace_all(field, "\u00A0", " "), "\u202F", " "))));
}

/// The number that `text` is if `decimal` marks decimals, and any other mark groups thousands.
std::optional<double> read_as(std::string text, char decimal) {
  text = in_half_width(text);
  const std::size_t whole_end = std::min(text.find(decimal), text.size());
  std::string digits = text.substr(0, whole_end);
  std::ranges::replace_if(
      digits, [](char c) { return c == ',' || c == '.' || c == '\''; }, ' ');
  const auto groups = split(digits, ' ');
  for (std::size_t i = 1; i < groups.size(); ++i) {
    if (groups[i].size() != 3 || groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0')
      return std::nullopt;
  }
  if (whole_end < text.size()) text[whole_end] = '.';
  return parse_number(join(groups, "") + text.substr(whole_end));
}

}  // namespace

Grid::Grid(std::string name, const std::string& text, char delimiter)
    : name_(std::move(name)), delimiter_(delimiter) {
  std::string lines = without_colours(with_newlines(without_byte_order_mark(text)));
  std::erase(lines, '\0');  // padding from fixed-width exports
  bool quoted = false;
  unsigned number = 0;
  for (const std::string& line : split(lines, '\n')) {
    ++number;
    if (!quoted) rows.push_back({number, {}});
    const bool has_border = !quoted && delimiter == '|' && trim(line).starts_with('|');
    quoted =
        split_line(has_border ? trim(line).substr(1) : line, delimiter, quoted, rows.back().fields);
  }
  if (quoted) fail(rows.back(), "a quote opens here and never closes");
  for (Row& row : rows) {
    for (std::string& field : row.fields) {
      field = tidy(field, delimiter);
      const bool point = read_as(field, '.').has_value();
      const bool comma = read_as(field, ',').has_value();
      has_decimal_point_ = has_decimal_point_ || (point && !comma);
      has_decimal_comma_ = has_decimal_comma_ || (comma && !point);
    }
  }
  // The rule under a Markdown table's headings is as good as empty, and so is a fence round it.
  std::erase_if(rows, [](const Row& row) {
    return join(row.fields, "").find_first_not_of("-: ") == std::string::npos ||
           row.at(0).starts_with("```");
  });
}

bool Grid::Row::is_total() const {
  return std::ranges::count(split("total sum mean average geomean", ' '), to_lower(at(0))) > 0;
}

Grid::Content Grid::content_of(const std::string& field) {
  const std::string lower = to_lower(field);
  if (lower == "oom" || fold_name(replace_all(lower, " ", "_")) == "out_of_memory")
    return Content::kOutOfMemory;
  for (const char* absent :
       {"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "?"}) {
    if (lower == absent) return Content::kNothing;
  }
  return read_as(field, '.') || read_as(field, ',') ? Content::kNumber : Content::kText;
}

std::optional<double> Grid::number(const Row& row, std::size_t column) const {
  const std::string text = row.at(column);
  const Content content = content_of(text);
  if (content == Content::kText)
    fail(row, fmt::format("{} in column {} is not a number", quote(text), column + 1));
  if (content != Content::kNumber) return std::nullopt;
  const auto point = read_as(text, '.');
  const auto comma = read_as(text, ',');
  if (!point || !comma || *point == *comma) return point ? point : comma;
  if (has_decimal_comma_ != has_decimal_point_) return has_decimal_comma_ ? comma : point;
  // Where commas part the fields, points mark the decimals.
  if (!has_decimal_comma_ &&
      (delimiter_ == ',' || (delimiter_ != ';' && text.find('.') != std::string::npos)))
    return point;
  fail(row, fmt::format("{} may be {} or {}, and the file's other numbers do not settle it; save "
                        "it without thousands separators and with a decimal point",
                        quote(text), *point, *comma));
}

void Grid::fail(const Row& row, std::string_view message) const {
  throw InputError("{}:{}: {}", name_, row.line, message);
}

}  // namespace cnnbench
