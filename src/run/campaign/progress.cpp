#include "run/campaign/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/process.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(double total_work)
    : live_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb"),
      total_(total_work),
      started_(monotonic_seconds()),
      last_line_(started_) {}

Progress::~Progress() {
  if (live_) std::cerr << kClearLine;
}

void Progress::begin(std::string activity) {
  activity_ = std::move(activity);
  live_ ? tick() : say(activity_);
}

void Progress::tick() {
  constexpr std::size_t kBarWidth = 20;
  constexpr double kLongestSilence = 120;
  const double share = total_ > 0 ? std::clamp(done_ / total_, 0.0, 1.0) : 0;
  if (live_) {
    const std::string bar(static_cast<std::size_t>(share * kBarWidth), '#');
    const std::string line =
        fmt::format("[{:<{}}] {:3.0f}%{}  {}", bar, kBarWidth, 100 * share, time_left(), activity_);
    std::cerr << kClearLine << line.substr(0, terminal_width() - 1);
  } else if (monotonic_seconds() - last_line_ > kLongestSilence) {
    say(fmt::format("  {:.0f}% of the run is done{}", 100 * share, time_left()));
  }
}

void Progress::say(const std::string& line) {
  std::cerr << (live_ ? kClearLine : "") + line + "\n";
  last_line_ = monotonic_seconds();
}

std::string Progress::time_left() const {
  if (done_ <= 0) return "";
  const double seconds = (monotonic_seconds() - started_) * std::max(0.0, total_ - done_) / done_;
  return fmt::format(", about {} left", format_duration(seconds));
}

}  // namespace cnnbench
