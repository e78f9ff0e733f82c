#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "engine/graph/parameters.hpp"
#include "schema/record.hpp"

// What a worker leaves of each step of the task `trace` (docs/architecture.md).
namespace cnnbench {

/// The tensors of one step on one rank, or on the cores of a hybrid cell. Each is a file of fp32
/// values in the graph's order.
class Trace {
 public:
  struct Summary {
    int first_image = 0;  ///< in the batch of all ranks
    int images = 0;
    double loss = 0;  ///< of that whole batch
    /// Of each trainable parameter after the update. Ranks that agree in these hold equal weights.
    std::vector<std::uint64_t> checksums{};

    CNNBENCH_RECORD(first_image, images, loss, checksums)
  };

  /// A new one, in a worker's folder. Steps count from 1.
  Trace(const fs::path& folder, int step, int first_image);
  /// Those of one step anywhere below a folder, by their first image.
  static std::vector<Trace> find(const fs::path& folder, int step);

  static std::string output(int node);
  static std::string gradient(const Parameter& parameter);
  static std::string updated(const Parameter& parameter);

  void write(const std::string& name, std::span<const double> values) const;
  /// Throws unless the tensor is there and has so many values.
  std::vector<float> read(const std::string& name, std::int64_t size) const;

  void write_summary(const Summary& summary) const;
  Summary summary() const;

 private:
  explicit Trace(fs::path own) : folder_(std::move(own)) {}

  fs::path folder_;
};

}  // namespace cnnbench
