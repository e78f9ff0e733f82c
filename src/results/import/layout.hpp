#pragma once

#include <map>
#include <span>

#include "results/import/grid.hpp"
#include "results/import/units.hpp"

namespace cnnbench {

/// A column of rates, with what its heading says of them.
struct RateColumn {
  std::size_t column;
  std::map<std::string, std::string> facts{};  ///< by column
  std::optional<std::int64_t> batch_size{};
  std::optional<std::size_t> time_column{};
  UnitClue unit{};
  bool counts_samples = false;  ///< which are images if the model takes images
  std::string own_unit{};       ///< other than images, as a heading of our `table.csv` gives it
};

/// Long tables have a column of models and one of rates. Wide ones have a column for each model, or
/// for each system or batch size; `table.csv` has one for each device and toolchain.
struct TableLayout {
  using Rows = std::span<const Grid::Row>;

  /// It has no rates unless the row holds the headings of a table of results.
  TableLayout(const Grid::Row& headings, Rows body);

  std::map<std::string, std::size_t> fields;
  std::vector<RateColumn> rates;
  std::vector<std::size_t> more_of_system;  ///< columns whose text continues the system's name
  std::vector<std::size_t> unused;          ///< of a wide table
  bool is_ours = false;  ///< it has the columns `rate` and `unit`, or the headings of `table.csv`
  std::string lacks;     ///< why there are no rates, where the headings are those of a table

 private:
  bool read_heading(const Grid::Row& headings, std::size_t column);
  void find_models_in_rows(Rows body, std::vector<std::size_t>& unknown);
  void add_systems(const Grid::Row& headings, Rows body, const std::vector<std::size_t>& unknown);
  void add_models(const Grid::Row& headings, Rows body, std::vector<std::size_t> unknown);
  void name_rows(Rows body, std::vector<std::size_t>& unknown);
  void read_units(const Grid::Row& headings);
};

}  // namespace cnnbench
