#include "base/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace cnnbench {
namespace {

/// A shorter value could be any word, such as `true`.
constexpr std::size_t kShortestLearnt = 6;

struct Span {
  std::size_t begin;
  std::size_t end;
};

bool is_in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; }

/// The value after a name, in `NAME=x`, `NAME: x`, `"NAME": "x"` or `--name x`.
Span value_after(const std::string& text, std::size_t name_end, bool is_flag) {
  const auto skip = [&](std::size_t at, const char* these) {
    return std::min(text.find_first_not_of(these, at), text.size());
  };
  std::size_t at = skip(name_end, "\\\"' \t");
  const char sign = text[at];
  if (sign != '=' && sign != ':' && !is_flag) return {name_end, name_end};
  at = skip(sign == '=' || sign == ':' ? at + 1 : name_end, " \t\\");
  const bool quoted = text[at] == '"' || text[at] == '\'';
  const std::string ends = quoted        ? std::string{text[at], '\n'}
                           : sign == ':' ? ",}\n"
                                         : " \t\n\"';";
  const std::size_t begin = at + (quoted ? 1 : 0);
  std::size_t end = std::min(text.find_first_of(ends, begin), text.size());
  // A quote inside the value, unless the text has escaped all of its quotes.
  while (quoted && text[at - 1] != '\\' && end < text.size() && text[end - 1] == '\\')
    end = std::min(text.find_first_of(ends, end + 1), text.size());
  return {begin, end};
}

std::vector<Span> find_values(const std::string& text) {
  std::vector<Span> values;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_in_name(text[end])) ++end;
    const std::string_view name(&text[at], end - at);
    Span value{end, end};
    if (text.compare(end, 3, "://") == 0) {
      const std::size_t host = text.find_first_of("@/ \n", end + 3);
      if (host != std::string::npos && text[host] == '@') value = {end + 3, host};
    } else if (looks_secret(name)) {
      value = value_after(text, end, name.starts_with("--"));
    }
    if (value.end > value.begin) values.push_back(value);
    at = std::max(value.end, at + 1);
  }
  return values;
}

}  // namespace

bool looks_secret(std::string_view name) {
  const std::vector<std::string> words = split(fold_name(name), '_');
  // Alone and in lower case, the short ones are everyday words.
  const bool is_plain_word = words.size() == 1 && name == words[0];
  return std::ranges::any_of(words, [&](const std::string& word) {
    for (const char* ending : {"token", "secret", "secrets", "password", "passwd", "passphrase",
                               "credential", "credentials", "apikey", "accesskey", "secretkey"}) {
      if (word.ends_with(ending)) return true;
    }
    for (const char* whole : {"key", "pass", "auth", "authorization", "pat", "cookie", "jwt"}) {
      if (word == whole) return !is_plain_word;
    }
    return word == "pwd" && words.size() > 1;
  });
}

Secrets::Secrets() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string::npos) learn(text.substr(0, equals), text.substr(equals + 1));
  }
}

void Secrets::learn(std::string_view name, const std::string& value) {
  if (!looks_secret(name) || value.starts_with('$')) return;
  for (const std::string& line : split(value, '\n')) {
    if (trim(line).size() >= kShortestLearnt && line != kHidden) values_.emplace(trim(line));
  }
}

void Secrets::learn_from_text(const std::string& text) {
  for (const auto& [begin, end] : find_values(text))
    learn("secret", text.substr(begin, end - begin));
}

void Secrets::learn_from(const Json& json) {
  if (json.is_string()) learn_from_text(json);
  if (!json.is_structured()) return;
  for (const auto& [key, value] : json.items()) {
    if (value.is_string()) learn(key, value);
    learn_from(value);
  }
}

std::string Secrets::hide(std::string text) const {
  const std::vector<Span> values = find_values(text);
  for (auto value = values.rbegin(); value != values.rend(); ++value)
    text.replace(value->begin, value->end - value->begin, kHidden);
  // Backward, so that a value goes before one that it starts with.
  for (auto value = values_.rbegin(); value != values_.rend(); ++value)
    text = replace_all(std::move(text), *value, kHidden);
  return text;
}

void Secrets::hide_in(Json& json) const {
  if (json.is_string()) json = hide(json);
  if (!json.is_structured()) return;
  for (auto& entry : json.items()) {
    if (entry.value().is_string() && looks_secret(entry.key())) {
      entry.value() = kHidden;
    } else {
      hide_in(entry.value());
    }
  }
}

}  // namespace cnnbench
