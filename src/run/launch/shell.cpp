#include "run/launch/shell.hpp"

#include <cctype>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cnnbench {
namespace {

std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  for (const unsigned char c : text) {
    if (std::isalpha(c) == 0 && c != '_' && (length == 0 || std::isdigit(c) == 0)) break;
    ++length;
  }
  return length;
}

/// The variable that `text` starts with, which is then removed from it; else nothing.
std::string_view take_variable(std::string_view& text) {
  if (!text.starts_with('$')) return {};
  const bool braced = text.starts_with("${");
  const std::size_t start = braced ? 2 : 1;
  const std::string_view name = text.substr(start, name_length(text.substr(start)));
  const std::size_t end = start + name.size();
  if (name.empty() || (braced && text.substr(end, 1) != "}")) return {};
  text.remove_prefix(end + (braced ? 1 : 0));
  return name;
}

}  // namespace

std::string expanding_word(std::string_view text, bool is_path) {
  std::string word;
  std::string literal;
  const auto expand = [&](std::string_view name) {
    if (!literal.empty()) word += shell_quote(std::exchange(literal, ""));
    word += fmt::format("\"${{{}{}}}\"", name, is_path ? "?is not set" : "-");
  };
  if (text == "~" || text.starts_with("~/")) {
    expand("HOME");
    text.remove_prefix(1);
  }
  while (!text.empty()) {
    if (const std::string_view name = take_variable(text); !name.empty()) {
      expand(name);
    } else {
      literal += text[0];
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
    }
  }
  return word.empty() || !literal.empty() ? word + shell_quote(literal) : word;
}

}  // namespace cnnbench
