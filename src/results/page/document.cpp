#include "results/page/document.hpp"

#include <fmt/format.h>

#include <regex>

namespace cnnbench::page {

namespace {

/// A column that says nothing is left out, and a unit or a system that every row of figures shares
/// goes into the caption.
void drop_constant_columns(Table& table) {
  if (table.head.size() > 1) return;
  const bool has_figures = table.text_columns < table.head[0].size();
  for (auto column = std::ssize(table.head[0]) - 1; column > 0; --column) {
    const std::string name = table.head[0][column].text;
    const std::string value = table.body[0][column].text;
    const auto shares = [&](const Table::Row& row) {
      return row[column].text == value && row[column].detail.empty();
    };
    const bool is_blank = value.empty() || value == "-";
    if (!(is_blank || (has_figures && (name == "Unit" || name == "System"))) ||
        !std::ranges::all_of(table.body, shares))
      continue;
    if (!is_blank) table.caption += " (" + value + ")";
    for (auto* rows : {&table.head, &table.body}) {
      for (Table::Row& row : *rows) row.erase(row.begin() + column);
    }
    if (static_cast<std::size_t>(column) < table.text_columns) --table.text_columns;
  }
}

}  // namespace

Table make_table(std::string caption, const std::vector<std::string>& of_text,
                 const std::vector<std::string>& of_figures) {
  Table table{std::move(caption), {{}}, of_text.size()};
  for (const auto* names : {&of_text, &of_figures}) {
    for (const std::string& name : *names) table.head[0].push_back({name});
  }
  return table;
}

void Document::add(Block block) {
  auto* table = std::get_if<Table>(&block);
  const auto* list = std::get_if<List>(&block);
  if ((table != nullptr && table->body.empty()) || (list != nullptr && list->items.empty())) return;
  if (table != nullptr) drop_constant_columns(*table);
  blocks.push_back(std::move(block));
}

std::string escape_markup(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' ? ' ' : c;
    }
  }
  return result;
}

std::string with_links(const std::string& text, std::string (*plain)(std::string_view),
                       std::string (*link)(const std::string& shown, const std::string& target)) {
  // Neither kind of address holds a character that means something in any of the formats.
  static const std::regex kAddress(
      R"(https?://[\w.~/?#%&=+:@-]{0,500}[\w/]|([\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,8}))");
  std::string result;
  std::size_t done = 0;
  for (std::sregex_iterator match(text.begin(), text.end(), kAddress), end; match != end; ++match) {
    result += plain(match->prefix().str()) +
              link(plain(match->str()), ((*match)[1].matched ? "mailto:" : "") + match->str());
    done = match->position() + match->length();
  }
  return result + plain(text.substr(done));
}

}  // namespace cnnbench::page
