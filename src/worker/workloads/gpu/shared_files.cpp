#include "worker/workloads/gpu/shared_files.hpp"

#include <nlohmann/json.hpp>
#include <thread>

#include "base/json.hpp"
#include "base/units.hpp"
#include "engine/backends/gpu/platform/communicator.hpp"

namespace cnnbench {
namespace {

/// By listing the folder, since NFS remembers for a while that a name was absent.
bool is_listed(const fs::path& file) {
  return std::any_of(fs::directory_iterator(file.parent_path()), {},
                     [&](const auto& entry) { return entry.path().filename() == file.filename(); });
}

}  // namespace

std::string tuning_conditions(const Recipe& recipe) {
  return fmt::format("{}, {} {}, {} {}, {}", gpu::current_card().name, gpu::kDnn.name,
                     gpu::kDnn.version(), gpu::kBlas.name, gpu::kBlas.version(),
                     name_of(recipe.precision));
}

std::string choices_to_text(const gpu::Choices& choices, const std::string& conditions) {
  return json_document({{"conditions", conditions}, {"choices", choices}});
}

gpu::Choices choices_from_text(const std::string& text, const std::string& conditions,
                               const std::string& source) {
  try {
    const Json saved = Json::parse(text);
    const auto choices = saved.at("choices").get<gpu::Choices>();
    return saved.at("conditions") == conditions ? choices : gpu::Choices{};
  } catch (const Json::exception& error) {
    throw Error("{}: {}; delete it to time the engines again", source, error.what());
  }
}

std::string meet_by_file(const fs::path& file, int rank, double patience_seconds) {
  if (rank == 0) write_file(file, gpu::make_rendezvous_id());
  const double deadline = monotonic_seconds() + patience_seconds;
  while (!is_listed(file)) {
    if (monotonic_seconds() > deadline)
      throw Error("rank 0 has not written {} in {}", file.string(),
                  format_duration(patience_seconds));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return read_file(file);
}

}  // namespace cnnbench
