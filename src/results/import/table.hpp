#pragma once

#include <vector>

#include "base/dates.hpp"
#include "base/files.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// What the user says of tables that leave it open.
struct TableHints {
  bool images_per_second = false;
  std::optional<DateOrder> date_order{};
};

struct Table {
  std::vector<Result> results{};  ///< empty if no row looks like the headings of a table of results
  std::string lacks{};            ///< why the likeliest row does not, if any is likely
  std::int64_t line = 1;          ///< of that row
};

/// What a table gives of each result. Figures in another unit are named in `left_out`.
Table read_table(const fs::path& path, const TableHints& hints, std::vector<std::string>& left_out);

}  // namespace cnnbench
