#pragma once

#include "system/audit/report.hpp"

namespace cnnbench::audit {

/// Adds why cores were lost, the largest loss first (docs/audit.md). Nothing for under a second.
void diagnose(Report& report, const CpuMap& cpus);

/// Drops the findings that only say that cores were idle.
void excuse_idle_cores(Report& report);

/// Drops the finding that threads outnumbered the cores.
void excuse_shared_cores(Report& report);

}  // namespace cnnbench::audit
