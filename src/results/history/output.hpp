#pragma once

#include "results/folder/junit.hpp"
#include "results/history/series.hpp"

namespace cnnbench::history {

std::string history_text(const std::vector<Series>& all);
Json history_json(const std::vector<Series>& all);

/// One for each series. It fails if the series has regressed, and its message says how.
std::vector<TestCase> history_cases(const std::vector<Series>& all);

}  // namespace cnnbench::history
