#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

// What makes two results the same cell, whichever folders and matrices they come from.
namespace cnnbench {

/// The fields that decide what work a cell does, in the order in which they best name a difference.
const std::vector<std::string>& work_keys();

/// Those, and then all else in which two runs of the same work can differ.
const std::vector<std::string>& distinguishing_keys();

/// Of one of those keys; empty if it is unknown.
std::string value_of(const Json& result, const std::string& key);

/// The model and the values of all `work_keys`.
std::string work_of(const Json& result);

/// The work, and the system, device and toolchain that did it.
std::string cell_of(const Json& result);

/// Whether these are copies of one measurement.
bool is_same_run(const Json& a, const Json& b);

}  // namespace cnnbench
