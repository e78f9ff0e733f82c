#pragma once

#include "base/files.hpp"
#include "schema/event.hpp"

// A worker reports through a file with one JSON object on each line (docs/architecture.md).
namespace cnnbench {

class EventWriter {
 public:
  explicit EventWriter(const fs::path& path);

  void write(const Event& event);
  void warn(std::string text) { write({.event = Event::kWarning, .text = std::move(text)}); }
  /// The supervisor ends automatic steps by making a file beside the events.
  bool told_to_stop() const { return fs::exists(stop_file_); }

 private:
  File file_;
  fs::path stop_file_;
};

/// Follows a file of events as it grows.
class EventReader {
 public:
  explicit EventReader(const fs::path& path);

  /// The events completed since the last call.
  std::vector<Event> read_new();

 private:
  fs::path path_;
  File file_;
  std::string unfinished_line_;
};

}  // namespace cnnbench
