#include <cstdio>
#include <dnnl.hpp>
#include <iostream>

#include "engine/collectives/communicator.hpp"
#include "worker/tasks.hpp"

namespace cnnbench {
namespace {

Status status_of(const std::exception& error) {
  if (dynamic_cast<const UnavailableError*>(&error) != nullptr) return Status::kUnavailable;
  const auto* library = dynamic_cast<const dnnl::error*>(&error);
  const bool memory = dynamic_cast<const OutOfMemoryError*>(&error) != nullptr ||
                      dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                      (library != nullptr && library->status == dnnl_out_of_memory);
  return memory ? Status::kOutOfMemory : Status::kFailed;
}

void work(const fs::path& job, const fs::path& event_file) {
  EventWriter events(event_file);
  try {
    run_job(job_from_json(Json::parse(read_file(job))), fs::absolute(job).parent_path(), events);
  } catch (const std::exception& error) {
    Event event{.event = Event::kError, .status = status_of(error), .reason = error.what()};
    if (const auto* waited = dynamic_cast<const WaitError*>(&error)) event.blames = waited->blames;
    events.write(event);
    throw;
  }
}

}  // namespace
}  // namespace cnnbench

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: cnnbench-worker JOB.json EVENTS.jsonl\n"
                 "`cnnbench` starts this program, once for each cell.\n";
    return 2;
  }
  try {
    cnnbench::work(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "cnnbench-worker: " << error.what() << '\n';
    std::fflush(nullptr);
    std::_Exit(1);  // a library's clean-up could wait for ranks that have gone
  }
}
