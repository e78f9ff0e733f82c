#include "results/folder/lost.hpp"

#include <csv.h>

#include <set>

#include "results/folder/tables.hpp"
#include "schema/fields.hpp"

namespace cnnbench {
namespace {

constexpr std::array kColumns{"cell", "system", "model", "label", "toolchain", "sweep", "order"};

std::vector<Result> listed_cells(const fs::path& folder) {
  std::vector<Result> cells;
  try {
    io::CSVReader<kColumns.size(), io::trim_chars<>, io::double_quote_escape<',', '"'>> table(
        (folder / "results.csv").string());
    std::apply([&](auto... names) { table.read_header(io::ignore_extra_column, names...); },
               kColumns);
    for (std::array<std::string, kColumns.size()> row;
         std::apply([&](auto&... fields) { return table.read_row(fields...); }, row);) {
      Result& cell = cells.emplace_back();
      for (std::size_t i = 0; i < row.size(); ++i)
        find_field(kColumns[i])->set(cell, without_formula_guard(row[i]));
    }
  } catch (const io::error::base&) {
    // The table is only derived from the cells. Without it, a lost one goes by its folder's name.
    return cells;
  }
  return cells;
}

}  // namespace

std::vector<Result> lost_results(const fs::path& folder, const std::vector<Result>& whole,
                                 std::map<std::string, std::string> reasons) {
  const std::vector<Result> listed = listed_cells(folder);
  // With as many folders as rows, a name that is missing has only been changed.
  const bool some_are_gone = listed.size() > whole.size() + reasons.size();
  std::set<std::string> present;
  for (const Result& result : whole) present.insert(result.cell);
  std::vector<Result> lost;
  const auto add = [&](Result cell, const std::string& reason, std::size_t position) {
    restore_position(cell);
    cell.position.cell = static_cast<int>(position);
    cell.lost = true;
    cell.status = Status::kIncomplete;
    cell.reason = reason;
    lost.push_back(std::move(cell));
  };
  for (std::size_t row = 0; row < listed.size(); ++row) {
    const std::string name = listed[row].cell;
    if (const auto entry = reasons.extract(name)) {
      add(listed[row], entry.mapped(), row);
    } else if (some_are_gone && !present.contains(name) && name.find('/') == std::string::npos) {
      add(listed[row], (folder / "cells" / name).string() + " is missing", row);
    }
  }
  for (const auto& [name, reason] : reasons)
    add({.toolchain = "unknown", .model = name, .label = "unknown", .cell = name}, reason,
        listed.size());
  return lost;
}

}  // namespace cnnbench
