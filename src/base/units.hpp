#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace cnnbench {

constexpr double kMebibyte = 1024.0 * 1024.0;

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Such as `1.5 GiB`.
std::string format_bytes(double bytes);

/// At least four significant digits and two decimals, with no exponent.
std::string format_figure(double value);

/// Such as `45s`, `3m20s` or `2h05m`.
std::string format_duration(double seconds);

/// Seconds in `m:ss.ss` or `h:mm:ss`.
std::optional<double> clock_seconds(std::string_view text);

/// Seconds in `90`, `90s`, `15m`, `1h30m`, `2d` or `01:30:00`.
std::optional<double> parse_duration(std::string_view text);

/// Seconds on a clock that never jumps.
double monotonic_seconds();

/// A moment in UTC, by default the present one, in a `strftime` format.
std::string utc_text(const char* format = "%Y-%m-%dT%H:%M:%SZ",
                     std::time_t moment = std::time(nullptr));

}  // namespace cnnbench
