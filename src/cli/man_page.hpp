#pragma once

#include "cli/command.hpp"

namespace cnnbench {

/// The section COMMANDS of docs/cnnbench.1, in roff.
std::string commands_in_roff(const std::vector<Command>& commands);

}  // namespace cnnbench
