#include "results/page/chart/axis.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench::page {
namespace {

/// The least of 1, 2 and 5 times a power of ten that is at least this.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double digit : {1, 2, 5}) {
    if (digit * power >= least * (1 - 1e-9)) return digit * power;
  }
  return 10 * power;
}

void add_numbers(Axis& axis, double step) {
  const auto first = std::llround(std::floor(axis.low / step + 1e-9));
  const auto last = std::llround(std::ceil(axis.high / step - 1e-9));
  const int decimals = std::max(0, static_cast<int>(-std::floor(std::log10(step) + 1e-9)));
  for (auto tick = first; tick <= last; ++tick) {
    const double value = static_cast<double>(tick) * step;
    axis.ticks.emplace_back(value, tick == 0     ? "0"
                                   : step >= 1e5 ? fmt::format("{:g}M", value / 1e6)
                                   : step >= 1e4 ? fmt::format("{:g}k", value / 1e3)
                                                 : fmt::format("{:.{}f}", value, decimals));
  }
  axis.low = axis.ticks.front().first;
  axis.high = axis.ticks.back().first;
}

void add_days(Axis& axis, double least) {
  const int days = least <= 1 ? 1 : least <= 2 ? 2 : least <= 7 ? 7 : 14;
  const int months = least <= 14    ? 0
                     : least <= 31  ? 1
                     : least <= 92  ? 3
                     : least <= 183 ? 6
                                    : 12 * static_cast<int>(round_step(std::max(1.0, least / 366)));
  for (auto day = static_cast<int>(std::ceil(axis.low)); day <= axis.high; ++day) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
    const int month = 12 * static_cast<int>(date.year()) +
                      static_cast<int>(static_cast<unsigned>(date.month())) - 1;
    if (months == 0 ? day % days != 0 : date.day() != std::chrono::day(1) || month % months != 0)
      continue;
    const char* format = months == 0 ? "%e %b" : months < 12 ? "%b %Y" : "%Y";
    axis.ticks.emplace_back(day, trim(utc_text(format, std::time_t{86400} * day)));
  }
}

void add_sizes(Axis& axis, double least) {
  const int step = least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10;
  for (int power = round_up(static_cast<int>(std::ceil(axis.low)), step); power <= axis.high;
       power += step)
    axis.ticks.emplace_back(power, replace_all(format_bytes(std::exp2(power)), ".0", ""));
}

}  // namespace

Axis::Axis(Kind kind, double least, double most, int steps) : low(least), high(most) {
  if (high - low <= 1e-6 * std::abs(high))
    high = low + (kind == Kind::kNumbers && low > 0 ? low / 10 : 1);
  const double step = (high - low) / steps;
  switch (kind) {
    case Kind::kNumbers:
      add_numbers(*this, round_step(step));
      break;
    case Kind::kCounts:
      add_numbers(*this, round_step(std::max(1.0, step)));
      break;
    case Kind::kDays:
      add_days(*this, step);
      break;
    case Kind::kBytes:
      add_sizes(*this, step);
      break;
  }
}

}  // namespace cnnbench::page
