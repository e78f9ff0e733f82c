#pragma once

#include "results/page/chart/charts.hpp"
#include "results/page/content.hpp"
#include "results/page/words.hpp"
#include "results/score/score.hpp"

// Each adds a part of the page, or nothing if it has nothing to say. Their results have been
// through `make_public`.
namespace cnnbench::page {

/// With more than this, systems share their tables and get no charts of their own.
constexpr std::size_t kMostSystemsInDetail = 12;
constexpr std::size_t kMostCharts = 8;  ///< of one kind

using Systems = std::vector<System>;

/// What is fastest, which software to load, and a job script.
void add_answers(const System& system, const Site& site, Document& page);
/// For Slurm, with the devices and the software of this result.
std::string job_script_of(const Result& result, const System& system);
/// Comparisons and diagnoses, as far as the intervals support them.
std::vector<std::string> findings_of(const System& system);

void add_overview(const Systems& systems, Document& page);
void add_provenance(const System& system, Document& page);

void add_rate_charts(const System& system, Document& page);
/// `results` may be of several systems.
void add_rate_tables(const std::vector<Result>& results, Document& page);
void add_ratios(const System& system, Document& page);
/// Hours to train, energy, accuracy and the like, where the results have them.
void add_further_tables(const std::vector<Result>& results, Document& page);
void add_timelines(const System& system, Document& page);
void add_probe_charts(const System& system, Document& page);
void add_step_details(const System& system, Document& page);
void add_scaling(const System& system, Document& page);
void add_history(const System& system, Document& page);

/// With the base first. None if there is nothing to rank, and the site has named no base.
std::vector<Score> scores_of(const Systems& systems, const Site& site);
void add_score_answer(const std::vector<Score>& scores, Document& page);
void add_score(const std::vector<Score>& scores, Document& page);
void add_side_by_side(const Systems& systems, Document& page);
void add_published(const Systems& published, const Systems& own, Document& page);

void add_acceptance(const Acceptance& test, const Systems& systems, Document& page);

/// The different values that `part` gives, in order, without the empty one.
std::vector<std::string> distinct(const std::vector<Result>& results,
                                  const std::function<std::string(const Result&)>& part);
Entrant entrant_of(const System& system);
/// Without an interval if either is a single run, which does not show how runs differ.
Estimate shown_ratio(const Pair& pair);
Estimate shown_ratio(const Result& base, const Result& other);

inline Bar bar_of(const Result& result) {
  return {*result.rate, result.ci_low.value_or(0), result.ci_high.value_or(0)};
}
inline Bar bar_of(const Estimate& ratio) {
  return ratio.has_interval() ? Bar{ratio.value, ratio.low(), ratio.high()} : Bar{ratio.value};
}

}  // namespace cnnbench::page
