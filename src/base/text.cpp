#include "base/text.hpp"

#include <fmt/format.h>
#include <utf8/unchecked.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/spelling.hpp"

namespace cnnbench {
namespace {

constexpr std::size_t kLongestQuote = 80;

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-' || c == '.';
}

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string fold_name(std::string_view name) {
  std::string folded = to_lower(trim(name));
  std::replace(folded.begin(), folded.end(), '-', '_');
  return folded;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty() && quoted.size() <= kLongestQuote) {
    const char* next = text.data();
    const auto first = static_cast<unsigned char>(text[0]);
    if (first < 0x20 || first == 0x7F || valid_utf8_length(text.substr(0, 4)) == 0) {
      quoted += fmt::format("\\x{:02x}", first);
      ++next;
    } else {
      utf8::unchecked::append(utf8::unchecked::next(next), std::back_inserter(quoted));
    }
    text.remove_prefix(next - text.data());
  }
  return quoted + (text.empty() ? "\"" : "...\"");
}

std::string shell_quote(std::string_view text) {
  const auto is_plain = [](char c) { return is_word_character(c) || c == '/'; };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

std::string file_name_part(std::string_view text) {
  constexpr std::size_t kLongestPart = 40;
  std::string name(text.substr(0, kLongestPart));
  for (char& c : name) {
    if (!is_word_character(c)) c = '_';
  }
  return name;
}

std::string fingerprint(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;  // FNV-1a
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001B3ULL;
  return fmt::format("{:016x}", hash);
}

std::size_t valid_utf8_length(std::string_view text) {
  return utf8::find_invalid(text.begin(), text.end()) - text.begin();
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string suggest(std::string_view wrong, const std::vector<std::string>& valid) {
  if (const auto meant = near_miss(wrong, valid))
    return fmt::format("did you mean \"{}\"?", *meant);
  return "expected one of: " + join(valid, ", ");
}

}  // namespace cnnbench
