#pragma once

#include <map>

#include "run/launch/supervisor.hpp"
#include "schema/cell.hpp"
#include "schema/run.hpp"
#include "system/placement.hpp"

namespace cnnbench {

/// Sets each toolchain up once for each kind of device, and has it take one small step.
class Preflight {
 public:
  Preflight(const Machine& machine, fs::path folder)
      : machine_(machine), folder_(std::move(folder)) {}

  /// A toolchain that does not work is `unavailable`.
  const Run& check(const Cell& cell, const Watch& watch);

 private:
  const Machine& machine_;
  fs::path folder_;
  std::map<std::string, Run> runs_;
};

}  // namespace cnnbench
