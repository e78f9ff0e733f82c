#pragma once

#include <string>

namespace cnnbench {

/// Progress on standard error: a live bar on a terminal, and plain lines in a log.
class Progress {
 public:
  /// Work is in any unit that is roughly proportional to time.
  explicit Progress(double total_work);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin(std::string activity);
  void advance(double work) { done_ += work; }

  /// More work, or if negative, work that will not be done after all.
  void add(double work) { total_ += work; }

  /// Redraws the bar, or writes a line if the log has been silent for long.
  void tick();

  /// A line that stays.
  void say(const std::string& line);

 private:
  std::string time_left() const;

  bool live_;
  double total_;
  double done_ = 0;
  double started_;
  double last_line_;
  std::string activity_;
};

}  // namespace cnnbench
