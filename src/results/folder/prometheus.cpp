#include "results/folder/prometheus.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "results/folder/printable.hpp"

namespace cnnbench {

void Gauges::set(const std::string& name, const std::string& help, Labels labels, double value) {
  labels.insert(common_.begin(), common_.end());
  std::vector<std::string> pairs;
  for (const auto& [key, text] : labels) {
    const std::string escaped = replace_all(
        replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
    if (!text.empty()) pairs.push_back(fmt::format("{}=\"{}\"", key, escaped));
  }
  Family& family = families_["cnnbench_" + name];
  family.help = help;
  family.series[join(pairs, ",")] = value;
}

void Gauges::set_state(const std::string& name, const std::string& help, Labels labels,
                       const std::string& key, const std::vector<std::string>& states,
                       const std::string& present) {
  for (const std::string& state : states) {
    labels[key] = state;
    set(name, help, labels, state == present ? 1 : 0);
  }
}

void Gauges::write(const fs::path& file) const {
  std::string text;
  for (const auto& [name, family] : families_) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, family.help);
    for (const auto& [labels, value] : family.series)
      text += fmt::format("{}{{{}}} {}\n", name, labels, value);
  }
  fs::create_directories(fs::absolute(file).parent_path());
  write_file(file, text);
}

}  // namespace cnnbench
