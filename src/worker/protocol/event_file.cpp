#include "worker/protocol/event_file.hpp"

#include <fcntl.h>

namespace cnnbench {

EventWriter::EventWriter(const fs::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND), stop_file_(path.string() + ".stop") {}

void EventWriter::write(const Event& event) { file_.write(json_line(encode(event))); }

EventReader::EventReader(const fs::path& path) : path_(path), file_(path, O_RDONLY | O_CREAT) {}

std::vector<Event> EventReader::read_new() {
  std::vector<std::string> lines = split(unfinished_line_ + file_.read(), '\n');
  unfinished_line_ = lines.back();
  lines.pop_back();
  std::vector<Event> events;
  for (const std::string& line : lines) {
    Json event = Json::parse(line, nullptr, false);
    if (!event.is_object() || !event["event"].is_string()) {
      throw Error("{} holds {}, which is not an event", path_.filename().string(), quote(line));
    }
    events.push_back(decoded<Event>(event));
  }
  return events;
}

}  // namespace cnnbench
