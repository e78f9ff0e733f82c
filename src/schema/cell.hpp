#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "schema/device.hpp"
#include "schema/recipe.hpp"
#include "schema/toolchain.hpp"

namespace cnnbench {

constexpr int kLargestBatch = 0;    ///< `batch_size: max`, until the search has settled it
constexpr int kAutomaticSteps = 0;  ///< `num_batches: auto`: until the supervisor says to stop

/// `horovod` is tf_cnn_benchmarks' other name for an all-reduce.
enum class VariableUpdate { kReplicated, kHorovod, kParameterServer };
template <>
struct EnumNames<VariableUpdate> {
  static constexpr auto kWhat = "variable_update";
  static constexpr std::array kNames{"replicated", "horovod", "parameter_server"};
};

/// One combination of a matrix's values.
struct Cell {
  std::string system{};
  std::string model{};
  fs::path graph_file{};  ///< of a model that is not in the catalogue
  int image_size = 0;     ///< 0 for the model's own
  int num_classes = 0;
  std::string data{};           ///< as the user wrote it, since its variables may differ by node
  int readers = 0;              ///< for each rank; 0 for one on each core that is free
  double duration_seconds = 0;  ///< of a burn-in
  Recipe recipe{};
  int num_batches = 100;
  int num_warmup_batches = 5;
  int repeats = 1;
  VariableUpdate variable_update = VariableUpdate::kReplicated;
  double timeout_seconds = 0;  ///< 0 for none
  double watchdog_seconds = 600;
  double auto_limit_seconds = 300;
  DeviceChoice device{};
  Toolchain toolchain{};
  /// The keys, other than the model, to which the matrix gives several values; with this cell's.
  std::vector<std::pair<std::string, std::string>> swept{};
  std::string name{};  ///< of its folder; unique in the matrix
  int position = 0;
};

/// Such cells are neighbours in a matrix, and are run in turn on one allocation.
inline bool differ_only_by_toolchain(const Cell& a, const Cell& b) {
  return a.model == b.model && a.swept == b.swept && a.device.position == b.device.position;
}

}  // namespace cnnbench
