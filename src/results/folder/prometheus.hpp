#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

/// Gauges in Prometheus's text format. Samples bear no time, which node_exporter would refuse.
class Gauges {
 public:
  using Labels = std::map<std::string, std::string>;

  /// Every series gets these labels.
  explicit Gauges(Labels common) : common_(std::move(common)) {}

  /// The name gets `cnnbench_` in front. Setting a series again replaces its value.
  void set(const std::string& name, const std::string& help, Labels labels, double value);

  /// A series for each of the states, told apart by the label `key`: 1 for the present one, else 0.
  void set_state(const std::string& name, const std::string& help, Labels labels,
                 const std::string& key, const std::vector<std::string>& states,
                 const std::string& present);

  /// Atomically. The file's folder is made if it is absent.
  void write(const fs::path& file) const;

 private:
  struct Family {
    std::string help;
    std::map<std::string, double> series;
  };

  Labels common_;
  std::map<std::string, Family> families_;
};

}  // namespace cnnbench
