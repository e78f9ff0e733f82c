#pragma once

#include "schema/result.hpp"
#include "schema/settings.hpp"

// What makes two results the same cell, whichever folders and matrices they come from. It follows
// from the roles of the settings and columns.
namespace cnnbench {

/// How much two results must share to count as the same.
enum class Likeness : unsigned {
  kSameWork = kWork,
  kSameCell = kWork | kSetup,
  kSameHardware = kWork | kSetup | kHardware,
};

std::string identity(const Result& result, Likeness likeness);

/// Whether these are copies of one measurement.
bool is_same_run(const Result& a, const Result& b);

/// As it was asked for. A key that an earlier release lacked had its default.
std::string setting_in(const Result& result, const Setting& setting);

/// A setting or column that tells cells apart.
struct Trait {
  std::string name;
  unsigned roles;
  /// Empty if it is unknown.
  std::function<std::string(const Result&)> value;
  const Setting* setting = nullptr;  ///< null for a column
};

/// From the work to the sampling, in the order in which they best name a difference.
const std::vector<Trait>& all_traits();

}  // namespace cnnbench
