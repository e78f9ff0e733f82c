#pragma once

#include "schema/settings.hpp"

namespace cnnbench {

/// The keys that a list sweeps: `models`, which needs the catalogue, and then the declared ones.
const std::vector<Setting>& swept_keys();
const Setting& find_swept_key(std::string_view key);

}  // namespace cnnbench
