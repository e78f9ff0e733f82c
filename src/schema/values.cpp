#include "schema/values.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench {

int read_integer(std::string_view key, std::string_view text, int least, int most) {
  const auto value = parse_integer(text);
  if (!value || *value < least || *value > most) {
    throw InputError("{} must be a whole number from {} to {}, not {}", key, least, most,
                     quote(text));
  }
  return static_cast<int>(*value);
}

double read_number(std::string_view key, std::string_view text, double least, double most) {
  const auto value = parse_number(text);
  if (!value || *value < least || *value > most) {
    throw InputError("{} must be a number from {:g} to {:g}, not {}", key, least, most,
                     quote(text));
  }
  return *value;
}

double read_seconds(std::string_view key, std::string_view text) {
  const auto seconds = parse_duration(text);
  if (!seconds || *seconds <= 0) {
    throw InputError("{} must be a time such as 90s, 15m or 2h, not {}", key, quote(text));
  }
  return *seconds;
}

bool read_boolean(std::string_view key, std::string_view text) {
  const std::string word = fold_name(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw InputError("{} must be true or false, not {}", key, quote(text));
}

std::string read_name(std::string_view key, std::string_view text) {
  constexpr std::size_t kLongest = 100;
  const std::string_view name = trim(text);
  const bool one_line = std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });
  if (name.empty() || name.size() > kLongest || !one_line ||
      valid_utf8_length(name) < name.size()) {
    throw InputError("{} must be one line of 1 to {} bytes, not {}", key, kLongest, quote(text));
  }
  return std::string(name);
}

}  // namespace cnnbench
