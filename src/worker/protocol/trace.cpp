#include "worker/protocol/trace.hpp"

#include <fcntl.h>

#include <fstream>

namespace cnnbench {

Trace::Trace(const fs::path& folder, int step, int first_image)
    : folder_(folder / fmt::format("step-{}", step) / fmt::format("image-{}", first_image)) {
  fs::create_directories(folder_);
}

std::vector<Trace> Trace::find(const fs::path& folder, int step) {
  std::vector<Trace> traces;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().parent_path().filename() == fmt::format("step-{}", step))
      traces.push_back(Trace(entry.path()));
  }
  std::ranges::sort(traces, {}, [](const Trace& trace) { return trace.summary().first_image; });
  return traces;
}

std::string Trace::output(int node) { return fmt::format("y{}", node); }

std::string Trace::gradient(const Parameter& parameter) { return "d" + updated(parameter); }

std::string Trace::updated(const Parameter& parameter) {
  return fmt::format("{}{}", parameter.role == Role::kBias ? 'b' : 'w', parameter.node);
}

void Trace::write(const std::string& name, std::span<const double> values) const {
  const std::vector<float> narrow(values.begin(), values.end());
  File(folder_ / name, O_WRONLY | O_CREAT | O_TRUNC)
      .write({reinterpret_cast<const char*>(narrow.data()), narrow.size() * sizeof(float)});
}

std::vector<float> Trace::read(const std::string& name, std::int64_t size) const {
  std::vector<float> values(size);
  const auto bytes = static_cast<std::streamsize>(size * sizeof(float));
  std::ifstream file(folder_ / name, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(values.data()), bytes) || file.peek() != EOF)
    throw Error("the worker did not leave the {} values of the tensor {}", size, name);
  return values;
}

void Trace::write_summary(const Summary& summary) const {
  write_file(folder_ / "summary.json", json_line(encode(summary)));
}

Trace::Summary Trace::summary() const {
  return decoded<Summary>(Json::parse(read_file(folder_ / "summary.json")));
}

}  // namespace cnnbench
