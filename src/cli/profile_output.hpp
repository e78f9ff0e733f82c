#pragma once

#include <string>

#include "base/json.hpp"
#include "run/campaign/ceilings.hpp"
#include "schema/event.hpp"

// Both take the operations of a worker's `measured` event.
namespace cnnbench {

/// Each operation's speed beside the ceilings, then the totals by kind and kernel.
std::string profile_text(const std::vector<ProfiledOperation>& operations,
                         const Ceilings& ceilings);

/// The last step in the Trace Event format, which Perfetto opens.
Json profile_trace(const std::vector<ProfiledOperation>& operations);

}  // namespace cnnbench
