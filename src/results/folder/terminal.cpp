#include "results/folder/terminal.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cnnbench {
namespace {

bool fits_terminal(const Sheet& sheet) {
  return std::ranges::all_of(split(to_text(sheet), '\n'), [](const std::string& line) {
    return line.size() <= kTerminalColumns;
  });
}

}  // namespace

std::string wrap_lines(const std::string& text, std::size_t indent) {
  std::vector<std::string> lines;
  for (std::string line : split(text, '\n')) {
    while (line.size() > kTerminalColumns) {
      const std::size_t first_gap = line.find(' ', line.find_first_not_of(' '));
      if (first_gap == std::string::npos) break;
      const std::size_t gap = line.rfind(' ', std::max(first_gap, kTerminalColumns));
      lines.push_back(line.substr(0, gap));
      line = std::string(indent, ' ') + std::string(trim(std::string_view(line).substr(gap)));
    }
    lines.push_back(line);
  }
  return join(lines, "\n");
}

std::string to_narrow_text(const Sheet& sheet, std::size_t keys) {
  const auto part = [&](std::size_t first, std::size_t end) {
    Sheet own(sheet.size());
    for (std::size_t row = 0; row < sheet.size(); ++row) {
      for (std::size_t column = 0; column < end; ++column) {
        if (column < keys || column >= first) own[row].push_back(sheet[row][column]);
      }
    }
    return own;
  };
  std::vector<std::string> parts;
  const std::size_t columns = sheet.at(0).size();
  for (std::size_t first = keys, end = keys; end < columns; first = end) {
    for (++end; end < columns && fits_terminal(part(first, end + 1));) ++end;
    parts.push_back(to_text(part(first, end)));
  }
  return join(parts, "\n");
}

}  // namespace cnnbench
