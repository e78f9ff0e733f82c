#include "base/variables.hpp"

#include <cctype>
#include <utility>

#include <climits>
#include "base/error.hpp"
#include "base/process.hpp"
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

/// Replaces a leading `~` and each variable with `value(name)`, and what is between with
/// `plain(text)`.
std::string expand(std::string_view text, bool halves_dollars, auto plain, auto value) {
  std::string result;
  std::string literal;
  if (text == "~" || text.starts_with("~/")) {
    result = value("HOME");
    text.remove_prefix(1);
  }
  while (!text.empty()) {
    if (const std::string_view name = take_variable(text); !name.empty()) {
      if (!literal.empty()) result += plain(std::exchange(literal, ""));
      result += value(std::string(name));
    } else {
      literal += text[0];
      text.remove_prefix(halves_dollars && text.starts_with("$$") ? 2 : 1);
    }
  }
  return result.empty() || !literal.empty() ? result + plain(literal) : result;
}

}  // namespace

std::string expanding_word(std::string_view text, bool is_path) {
  return expand(text, true, shell_quote, [&](const std::string& name) {
    return fmt::format("\"${{{}{}}}\"", name, is_path ? "?is not set" : "-");
  });
}

fs::path expand_path(std::string_view text) {
  if (text.empty() || text.size() > PATH_MAX) throw InputError("{} is not a path", quote(text));
  const std::string path = expand(text, false, std::identity(), [&](const std::string& name) {
    if (const auto value = environment_variable(name.c_str())) return *value;
    throw InputError("{} needs the variable {}, which is not set", quote(text), name);
  });
  return (fs::current_path() / path).lexically_normal();
}

}  // namespace cnnbench
