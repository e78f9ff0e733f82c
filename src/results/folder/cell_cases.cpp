#include "results/folder/cell_cases.hpp"

#include "base/fold.hpp"

namespace cnnbench {
namespace {

TestCase case_of_cell(const Result& result) {
  TestCase test{"cells", result.cell};
  std::vector<std::string> lines;
  if (result.ok()) {
    lines.push_back(fmt::format("{} {}", figure_text(result.rate), unit_in_words(result.unit)));
    if (result.ci_low) lines.push_back(result.interval_text());
  } else {
    test.outcome = TestCase::Outcome::kFailed;
    lines.push_back(fmt::format("{}: {}", name_of(result.status), result.reason));
  }
  std::ranges::copy(result.warnings, std::back_inserter(lines));
  test.message = join(lines, "\n");
  for (const Run& run : result.runs) add_to(test.seconds, run.time_seconds);
  return test;
}

}  // namespace

std::vector<TestCase> cell_cases(const std::vector<Result>& results) {
  return each(results, case_of_cell);
}

TestCase case_of_faults(std::string group, std::string name,
                        const std::vector<std::string>& faults) {
  return {std::move(group), std::move(name),
          faults.empty() ? TestCase::Outcome::kPassed : TestCase::Outcome::kFailed,
          join(faults, "\n")};
}

bool none_failed(const std::vector<TestCase>& cases) {
  return std::ranges::count(cases, TestCase::Outcome::kFailed, &TestCase::outcome) == 0;
}

}  // namespace cnnbench
