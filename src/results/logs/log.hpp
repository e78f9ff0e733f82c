#pragma once

#include <vector>

#include "base/files.hpp"
#include "results/logs/logged_run.hpp"

namespace cnnbench {

/// The runs of tf_cnn_benchmarks, of any vintage, and of Horovod's synthetic benchmarks, among
/// whatever else a job printed.
std::vector<LoggedRun> read_log(const fs::path& path);

}  // namespace cnnbench
