#pragma once

#include "run/launch/supervisor.hpp"
#include "schema/run.hpp"

namespace cnnbench {

using Failure = std::optional<std::pair<Status, std::string>>;

/// Why a process gives no rate, whatever it reported; nothing if it ended well.
Failure abnormal_end(const Observation& seen);

/// What the supervisor knows of any run: times, memory, warnings and the audit.
Run observed_run(const Observation& seen);

void set_status(Run& run, const Failure& failure);

}  // namespace cnnbench
