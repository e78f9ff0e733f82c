#pragma once

#include "results/folder/junit.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// A case for each cell, which fails unless the cell is `ok`.
std::vector<TestCase> cell_cases(const std::vector<Result>& results);

/// A case that fails if there are any faults.
TestCase case_of_faults(std::string group, std::string name,
                        const std::vector<std::string>& faults);

bool none_failed(const std::vector<TestCase>& cases);

}  // namespace cnnbench
