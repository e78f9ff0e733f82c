#pragma once

#include "base/files.hpp"
#include "run/slurm/acceptance.hpp"

// What `--prometheus` writes (docs/integrations.md).
namespace cnnbench {

/// `passed` says whether the command exits with 0.
void write_result_metrics(const fs::path& file, bool passed, const std::vector<Result>& results,
                          const std::vector<NodeVerdict>& nodes = {});

void write_health_metrics(const fs::path& file, const HealthReport& report);

}  // namespace cnnbench
