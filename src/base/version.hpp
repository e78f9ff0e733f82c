#pragma once

#include <string>

namespace cnnbench {

std::string version();

/// The compiler, build type and extra flags of this program.
std::string build_description();

}  // namespace cnnbench
