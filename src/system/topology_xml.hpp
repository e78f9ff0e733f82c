#pragma once

#include <string>

#include "base/files.hpp"

namespace cnnbench {

/// The text of an hwloc XML file, in a form that hwloc 2 accepts even without libxml2.
std::string read_topology_xml(const fs::path& path);

}  // namespace cnnbench
