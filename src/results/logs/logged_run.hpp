#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "schema/status.hpp"

namespace cnnbench {

/// One benchmark. What the log does not say is empty.
struct LoggedRun {
  std::int64_t line = 0;  ///< where it starts
  std::string model{};
  bool is_synthetic_benchmark = false;  ///< Horovod's, and not tf_cnn_benchmarks
  std::string framework{};              ///< such as `TensorFlow 1.15`
  std::string data{};                   ///< `synthetic` or `real`
  bool on_cifar = false;
  std::string mode{};
  std::string precision{};
  std::string optimizer{};
  std::string variable_update{};
  std::string device{};
  std::string device_name{};
  std::optional<std::int64_t> devices{};
  std::optional<std::int64_t> batch_size{};  ///< per device
  std::optional<std::int64_t> global_batch_size{};
  std::optional<std::int64_t> num_batches{};
  std::optional<double> rate{};  ///< the first total, whatever the status
  std::optional<double> final_loss{};
  std::optional<double> wall_seconds{};
  std::optional<double> peak_memory_mb{};
  Status status = Status::kIncomplete;
  std::string reason = "the log ends without a total";
  std::vector<std::string> warnings{};

  bool has_the_header_of(const LoggedRun& other) const {
    const auto header = [](const LoggedRun& run) {
      return std::tie(run.model, run.framework, run.data, run.on_cifar, run.mode, run.optimizer,
                      run.variable_update, run.device, run.devices, run.global_batch_size,
                      run.num_batches);
    };
    return header(*this) == header(other);
  }
};

}  // namespace cnnbench
