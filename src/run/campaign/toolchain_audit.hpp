#pragma once

#include "schema/cell.hpp"
#include "system/audit/report.hpp"
#include "system/placement.hpp"

// One command under several toolchains, to tell a fault of the script from one of the build.
namespace cnnbench {

struct ToolchainAudit {
  Toolchain toolchain;
  int status = 0;
  double wall_seconds = 0;
  audit::Report report{};
  std::string last_words{};
};

/// Ends each run after `seconds`, which then counts as success.
std::vector<ToolchainAudit> audit_under_toolchains(const std::vector<Cell>& cells,
                                                   const Machine& machine,
                                                   const std::vector<std::string>& command,
                                                   double seconds);

std::string toolchain_audits_text(const std::vector<ToolchainAudit>& audits);
Json toolchain_audits_json(const std::vector<ToolchainAudit>& audits);

}  // namespace cnnbench
