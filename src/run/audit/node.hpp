#pragma once

#include "system/audit/node_report.hpp"

// The part of a job's audit that runs on a node, and how its answer travels.
namespace cnnbench::audit {

/// Watches the shares side by side. With `until_gone`, one counts only until its processes end.
std::vector<NodeReport> watch_shares(const std::vector<Share>& shares, double seconds,
                                     bool until_gone);

/// The command that has nodes watch their shares. It may be started on each of them.
std::vector<std::string> node_command_for(const std::vector<Share>& shares, double seconds);

/// What that command does, given the value of its `--shares`.
void answer_for_shares(const std::string& request, double seconds);

struct Answers {
  std::map<std::string, std::vector<NodeReport>> by_node;  ///< without those that were cut short
  std::vector<std::string> other_lines;
};
Answers read_answers(const std::string& output);

}  // namespace cnnbench::audit
