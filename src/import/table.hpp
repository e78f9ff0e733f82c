#pragma once

#include <vector>

#include "base/dates.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

namespace cnnbench {

/// What the user says of tables that leave it open.
struct TableHints {
  bool images_per_second = false;
  std::optional<DateOrder> date_order{};
};

/// The fields that a table gives of each result, under the names of `results.csv`. Empty if no row
/// looks like the headings of a table of results. Figures in another unit are named in `left_out`.
std::vector<Json> read_table(const fs::path& path, const TableHints& hints,
                             std::vector<std::string>& left_out);

}  // namespace cnnbench
