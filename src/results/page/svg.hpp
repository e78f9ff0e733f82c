#pragma once

#include <string>
#include <vector>

// Charts that take their ink from the page, and never tell two things apart by colour alone.
namespace cnnbench::page {

struct Bar {
  std::string group;  ///< shown once above its bars
  std::string name;
  double value;
  double low = 0;  ///< 0 for no interval
  double high = 0;
};

/// Bars of one name share a colour. `mark` draws a line at that value, unless it is 0.
std::string bar_chart(const std::vector<Bar>& bars, double mark = 0);

struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points{};
};

/// The vertical axis starts at 0. `ends` names the first and last x, in place of their numbers.
std::string line_chart(const std::vector<Series>& series, const std::string& x_title,
                       const std::vector<std::string>& ends = {});

/// One square for each value, from 0 to 1, in rows of sixteen.
std::string heat_map(const std::vector<std::pair<std::string, double>>& squares);

/// A square for each pair of `names`, darker the further its value is below 1. A NaN is left blank,
/// and a pair that is `crossed` gets a cross. Both lists go row by row.
std::string pair_map(const std::vector<std::string>& names, const std::vector<double>& shares,
                     const std::vector<bool>& crossed);

}  // namespace cnnbench::page
