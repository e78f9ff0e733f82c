#include "base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "base/text.hpp"

namespace cnnbench {

std::optional<double> clock_seconds(std::string_view text) {
  double seconds = 0;
  for (const std::string& part : split(text, ':')) {
    const auto value = parse_number(part);
    if (!value || *value < 0 || *value > 1e9) return std::nullopt;
    seconds = 60 * seconds + *value;
  }
  return seconds;
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string format_figure(double value) {
  const double magnitude = value == 0 ? 1 : std::floor(std::log10(std::abs(value)));
  return fmt::format("{:.{}f}", value, static_cast<int>(std::clamp(3 - magnitude, 2.0, 9.0)));
}

std::string format_duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::optional<double> parse_duration(std::string_view text) {
  // Two fields could be hours and minutes, or minutes and seconds.
  if (std::ranges::count(text, ':') == 2) return clock_seconds(text);
  if (const auto plain = parse_number(text)) return *plain >= 0 ? plain : std::nullopt;
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array kSeconds{1.0, 60.0, 3600.0, 86400.0};
  const std::string lower = to_lower(trim(text));
  std::string_view rest = lower;
  double seconds = 0;
  do {
    const std::size_t unit = rest.find_first_of(kUnits);
    const auto amount = parse_number(rest.substr(0, unit));
    if (unit == std::string_view::npos || !amount || *amount < 0) return std::nullopt;
    seconds += *amount * kSeconds.at(kUnits.find(rest[unit]));
    rest.remove_prefix(unit + 1);
  } while (!rest.empty());
  return seconds;
}

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string utc_text(const char* format, std::time_t moment) {
  std::tm fields{};
  gmtime_r(&moment, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace cnnbench
