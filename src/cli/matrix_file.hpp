#pragma once

#include "cli/command.hpp"

namespace cnnbench {

inline const Option kMatrixOption{
    "MATRIX", kPositional,
    "A YAML file, as `cnnbench init` writes, or the name of a shipped matrix, such as quickstart",
    true};

/// The user's file of this name, with or without `.yaml`, or else the shipped one, which it names.
fs::path find_matrix(const std::string& name);

}  // namespace cnnbench
