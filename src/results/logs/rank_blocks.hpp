#pragma once

#include <set>
#include <vector>

#include "results/logs/logged_run.hpp"

// Every rank of tf_cnn_benchmarks prints the header and the whole job's total. A rank whose output
// is buffered prints all of it as it exits, and so looks like another run.
namespace cnnbench {

/// A log from one header to the first header after a total. It may be of several ranks.
struct RankBlock {
  LoggedRun run;
  std::int64_t printing_ranks = 1;  ///< of the whole job, as the header implies
  std::int64_t headers = 0;
  std::int64_t totals = 0;
  std::set<std::int64_t> labels{};  ///< the ranks that a launcher's prefixes name
  bool follows_a_launch = false;
  bool has_steps = false;
};

/// Whether two ranks of one job could have printed these totals.
bool totals_agree(double first, double other);

std::vector<LoggedRun> join_rank_blocks(const std::vector<RankBlock>& blocks);

}  // namespace cnnbench
