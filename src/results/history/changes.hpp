#pragma once

#include "results/history/series.hpp"

namespace cnnbench::history {

/// Sets the levels, the changes and the outliers. It reads the runs beside each change whole.
void find_changes(Series& series);

/// A regression is a fall that has not been made good, or a cell that no longer gives a rate. Only
/// those from the date `since` on count. The more series there are, the surer a fall must be.
void mark_regressions(std::vector<Series>& all, const std::string& since);

}  // namespace cnnbench::history
