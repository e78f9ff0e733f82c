#pragma once

#include <vector>

#include "base/json.hpp"
#include "report/sheet.hpp"

// Both tables are derived from the cells' `result.json` documents, given in matrix order.
namespace cnnbench {

enum class ColumnType { kText, kCount, kNumber, kSwitch };

const std::vector<std::string>& result_columns();
ColumnType column_type(const std::string& name);

/// `results.csv`: one row for each cell.
Sheet results_sheet(const std::vector<Json>& results);
/// Turns a row's `sweep` and `order` back into a result's `swept` and `position`.
void restore_position(Json& result);

/// The cluster report's table: a row for each model, and a column for each device, metric and
/// toolchain. It points into the results.
struct ReportTable {
  struct Column {
    std::string label;
    std::string metric;
    std::string toolchain;
    std::string key;  ///< of the figure in a result
  };
  struct Row {
    std::vector<std::string> heading;
    std::vector<const Json*> cells;  ///< null where the matrix has none

    /// `-` unless the cell is `ok` and has the figure.
    std::string figure(std::size_t column, const ReportTable& table) const;
  };

  explicit ReportTable(const std::vector<Json>& results);

  std::vector<std::string> row_keys;
  std::vector<Column> columns;
  std::vector<Row> rows;
};

/// `table.csv`
Sheet report_sheet(const std::vector<Json>& results);

/// A line for each lost result, and for each of the commonest warnings.
std::string warnings_text(const std::vector<Json>& results);

}  // namespace cnnbench
