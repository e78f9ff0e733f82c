#pragma once

#include <vector>

#include "results/folder/sheet.hpp"
#include "schema/result.hpp"

// Both tables are derived from the cells' results, given in matrix order.
namespace cnnbench {

/// `results.csv`: one row for each cell.
Sheet results_sheet(const std::vector<Result>& results);
/// Turns a row's `sweep` and `order` back into a result's `swept` and `position`.
void restore_position(Result& result);

/// The model and its swept values.
std::string row_name(const Result& result);

/// Those that are known, each once.
std::vector<std::string> units_of(const std::vector<Result>& results);

/// The columns for the cost of a million, each with what it counts.
inline constexpr std::array kCostsOfAMillion{std::pair{&Result::su_per_million_images, "images"},
                                             std::pair{&Result::su_per_million_tokens, "tokens"}};

/// The cluster report's table: a row for each model, and a column for each device, metric and
/// toolchain. It points into the results.
struct ReportTable {
  struct Column {
    std::string label;
    std::string metric;
    std::string toolchain;
    Result::Number Result::*figure;
  };
  struct Row {
    std::vector<std::string> heading;
    std::vector<const Result*> cells;  ///< null where the matrix has none

    /// `-` unless the cell is `ok` and has the figure.
    std::string figure(std::size_t column, const ReportTable& table) const;
  };

  explicit ReportTable(const std::vector<Result>& results);

  std::vector<std::string> row_keys;
  std::vector<Column> columns;
  std::vector<Row> rows;
};

/// `table.csv`
Sheet report_sheet(const std::vector<Result>& results);

/// `links.csv`: a row for each pair of each cell of `links`.
Sheet links_sheet(const std::vector<Result>& results);

/// What the probes show, and what holds scaling back: a sentence on each line.
std::string diagnoses_text(const std::vector<Result>& results);

/// A line for each lost result, and for each of the commonest warnings.
std::string warnings_text(const std::vector<Result>& results);

}  // namespace cnnbench
