#include "results/logs/rank_blocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/fold.hpp"

namespace cnnbench {
namespace {

using Blocks = std::span<const RankBlock>;

// Ranks time the same steps, so in public logs their totals differ by under 0.01%.
constexpr double kSurelyRanks = 0.001;
constexpr double kPossiblyRanks = 0.02;

bool is_within(double share, double first, double other) {
  constexpr double kRounding = 0.011;
  return std::abs(other - first) <= share * first + kRounding;
}

std::int64_t ranks_in(Blocks blocks) {
  std::int64_t headers = 0;
  std::int64_t totals = 0;
  for (const RankBlock& block : blocks) {
    headers += block.headers;
    totals += std::max<std::int64_t>(1, block.totals);
  }
  // A parameter server prints a header too.
  return blocks[0].run.variable_update == "horovod" ? std::max(headers, totals) : totals;
}

/// The first blocks, as far as nothing but their totals could say that they are of two jobs.
Blocks of_one_launch(Blocks blocks) {
  const RankBlock& first = blocks[0];
  std::set<std::int64_t> labels = first.labels;
  std::size_t count = 1;
  for (; count < blocks.size() && first.run.rate; ++count) {
    const RankBlock& next = blocks[count];
    const auto is_new = [&](std::int64_t rank) { return labels.insert(rank).second; };
    if (!next.run.has_the_header_of(first.run) || next.follows_a_launch ||
        !std::ranges::all_of(next.labels, is_new) ||
        ranks_in(blocks.first(count + 1)) > first.printing_ranks)
      break;
  }
  return blocks.first(count);
}

/// The first blocks whose totals agree. Once two do, a block that was cut short is a rank's too.
Blocks agreeing(Blocks blocks, double share) {
  std::size_t count = 1;
  for (; count < blocks.size(); ++count) {
    const LoggedRun& next = blocks[count].run;
    if (next.rate ? !is_within(share, blocks[0].run.rate.value_or(0), *next.rate)
                  : count < 2 || next.status != Status::kIncomplete)
      break;
  }
  return blocks.first(count);
}

/// Repeats of a run can be as close as `kPossiblyRanks`, so that takes a block for every rank.
Blocks of_one_run(Blocks blocks) {
  const Blocks launch = of_one_launch(blocks);
  if (std::ranges::none_of(launch, [](const RankBlock& block) { return block.labels.empty(); }))
    return launch;
  const Blocks loose = agreeing(launch, kPossiblyRanks);
  return ranks_in(loose) == loose[0].printing_ranks ? loose : agreeing(launch, kSurelyRanks);
}

LoggedRun joined(Blocks ranks) {
  LoggedRun run = ranks[0].run;
  std::vector<double> other_totals;
  for (const RankBlock& block : ranks.subspan(1)) {
    const LoggedRun& rank = block.run;
    raise_to(run.wall_seconds, rank.wall_seconds);
    raise_to(run.peak_memory_mb, rank.peak_memory_mb);
    if (rank.rate && !is_within(kSurelyRanks, run.rate.value_or(0), *rank.rate))
      other_totals.push_back(*rank.rate);
    if (run.status == Status::kOk && rank.status == Status::kDiverged) {
      run.status = rank.status;
      run.reason = rank.reason;
    }
  }
  if (!other_totals.empty()) {
    const auto [least, most] = std::ranges::minmax(other_totals);
    const double first = run.rate.value_or(0);
    run.warnings.push_back(
        fmt::format("ranks disagree: {} blocks were taken for one run's ranks, but their totals "
                    "range from {} to {}",
                    ranks.size(), std::min(least, first), std::max(most, first)));
  }
  return run;
}

}  // namespace

bool totals_agree(double first, double other) { return is_within(kPossiblyRanks, first, other); }

std::vector<LoggedRun> join_rank_blocks(const std::vector<RankBlock>& blocks) {
  std::vector<LoggedRun> runs;
  for (Blocks rest = blocks; !rest.empty();) {
    const Blocks ranks = of_one_run(rest);
    runs.push_back(joined(ranks));
    rest = rest.subspan(ranks.size());
  }
  return runs;
}

}  // namespace cnnbench
