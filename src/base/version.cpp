#include "base/version.hpp"

#include "base/text.hpp"

namespace cnnbench {

std::string version() { return CNNBENCH_VERSION; }

std::string build_description() { return std::string(trim(CNNBENCH_BUILD)); }

}  // namespace cnnbench
