#pragma once

#include "base/files.hpp"
#include "schema/health.hpp"

namespace cnnbench {

/// Runs all the checks of docs/health.md. A sick driver may never answer, so a group of checks that
/// takes longer than `seconds` is `unknown`, and its thread is left behind.
HealthReport check_health(const fs::path& root, double seconds);

namespace health {

using Checks = std::vector<HealthCheck>;

// The groups. `root` stands for `/`.
Checks check_gpus(const fs::path& root);
Checks check_xids(const fs::path& root);
Checks check_pcie(const fs::path& root);
Checks check_infiniband(const fs::path& root);
Checks check_memory(const fs::path& root);
Checks check_cpus(const fs::path& root);

}  // namespace health
}  // namespace cnnbench
