#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "schema/status.hpp"

// The output of tf_cnn_benchmarks, of any vintage, among whatever else a job printed.
namespace cnnbench {

/// One benchmark. What the log does not say is empty.
struct LoggedRun {
  std::int64_t line = 0;  ///< where it starts
  std::string model{};
  std::string framework{};  ///< such as `TensorFlow 1.15`
  std::string data{};       ///< `synthetic` or `real`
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
};

std::vector<LoggedRun> read_tf_log(const fs::path& path);

}  // namespace cnnbench
