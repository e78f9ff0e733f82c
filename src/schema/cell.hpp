#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "schema/device.hpp"
#include "schema/probe.hpp"
#include "schema/recipe.hpp"
#include "schema/toolchain.hpp"

namespace cnnbench {

constexpr int kLargestBatch = 0;    ///< `batch_size: max`, until the search has settled it
constexpr int kAutomaticSteps = 0;  ///< `num_batches: auto`: until the supervisor says to stop

/// `horovod` is tf_cnn_benchmarks' other name for an all-reduce.
enum class VariableUpdate { kReplicated, kHorovod, kParameterServer };
inline Names names_of(VariableUpdate) {
  return {"variable_update", {"replicated", "horovod", "parameter_server"}};
}

enum class NumaSplit { kAuto, kOff, kRequired };
inline Names names_of(NumaSplit) { return {"numa_split", {"auto", "off", "required"}}; }

using Seconds = double;

/// What `target` asks for.
struct Target {
  double accuracy = 0;  ///< 0 for no target
  int epochs = 0;       ///< at most

  bool is_set() const { return accuracy > 0; }
  bool operator==(const Target&) const = default;
};

/// What `job` says of a whole training job. Zero means not given.
struct JobSize {
  double samples = 0;  ///< in an epoch
  double tokens = 0;   ///< in an epoch of a language model, in place of `samples`
  double epochs = 0;

  bool operator==(const JobSize&) const = default;
};

/// One combination of a matrix's values. Its settings are declared in settings.def.
struct Cell {
  std::string model{};    ///< or the name of a probe
  Component component{};  ///< of a probe
  fs::path graph_file{};  ///< of a model that is not in the catalogue
  /// The user's own PyTorch model, which has no graph. Any path in it is absolute.
  std::string user_model{};
  Recipe recipe{};
#define RECIPE(...)
#define CELL(key, Type, initial, ...) Type key = initial;
#include "schema/settings.def"
  DeviceChoice device{};
  Toolchain toolchain{};
  /// The keys, other than the model, to which the matrix gives several values; with this cell's.
  std::vector<std::pair<std::string, std::string>> swept{};
  std::string name{};  ///< of its folder; unique in the matrix
  int position = 0;

  const Probe* probe() const { return find_probe(model); }

  bool needs_mpi() const {
    return toolchain.engine == Engine::kNative && device.device == Device::kCpu &&
           device.ranks() > 1;
  }

  /// Whether the engine keeps the weights' gradients in 16 bits.
  bool has_half_gradients() const {
    return toolchain.engine == Engine::kNative && device.device == Device::kGpu &&
           (recipe.precision == Precision::kBf16 || recipe.precision == Precision::kFp16);
  }
};

/// Such cells are neighbours in a matrix, and are run in turn on one allocation.
inline bool differ_only_by_toolchain(const Cell& a, const Cell& b) {
  return a.model == b.model && a.swept == b.swept && a.device.position == b.device.position;
}

}  // namespace cnnbench
