// Writes the reference pages from the schema, and holds the committed ones to that.
#include <gtest/gtest.h>

#include "base/process.hpp"
#include "run/matrix/keys.hpp"
#include "schema/fields.hpp"
#include "schema/identity.hpp"

namespace cnnbench {
namespace {

std::string table_row(const std::vector<std::string>& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

std::string table_head(const std::vector<std::string>& headings) {
  return table_row(headings) + table_row(std::vector<std::string>(headings.size(), "---"));
}

std::string as_code(const std::string& text) { return text.empty() ? "" : "`" + text + "`"; }

std::string keys_table(bool swept) {
  std::vector<std::string> headings{"key", "default", "values", "meaning"};
  if (swept) headings.emplace_back("flag of `train`");
  std::string text = table_head(headings);
  for (const Setting& setting : all_keys()) {
    if (setting.has(kNotSwept) == swept) continue;
    const std::string initial = setting.show({});
    std::vector<std::string> row{as_code(setting.key), as_code(initial == "0s" ? "" : initial),
                                 setting.values, setting.meaning};
    if (swept) row.push_back(as_code(setting.flag.empty() ? "" : "--" + setting.flag));
    text += table_row(row);
  }
  return text;
}

std::string keys_page() {
  std::string sections = table_head({"key", "meaning"});
  for (const auto& [key, meaning] : section_keys()) sections += table_row({as_code(key), meaning});
  return fmt::format(R"(# Keys of a matrix

This page is generated from `src/schema/settings.def`. [matrix.md](matrix.md) explains how a matrix
works, with examples. Only `models` or `probes` must be given.

## Keys that a list sweeps

Each of these takes one value or a list. The matrix has a cell for every combination.

{}
## Keys with one value

{}
## Sections

[matrix.md](matrix.md) describes `devices` and `exclude`, [toolchains.md](toolchains.md) describes
`toolchains` and `modulepath`, [probes.md](probes.md) describes `probes`, [cluster.md](cluster.md)
describes `slurm`, and [acceptance.md](acceptance.md) describes `expect`.

{})",
                     keys_table(true), keys_table(false), sections);
}

std::string traits_with(unsigned role) {
  std::vector<std::string> names;
  for (const Trait& trait : all_traits()) {
    if ((trait.roles & role) != 0) names.push_back(as_code(trait.name));
  }
  return join(names, ", ");
}

std::string columns_page() {
  constexpr std::array kTypes{"text", "count", "number", "true or false", "text"};
  std::string columns = table_head({"column", "type", "unit", "meaning"});
  std::string others = table_head({"field", "meaning"});
  for (const Field& field : all_fields()) {
    if (field.is_column) {
      columns += table_row({as_code(field.name), kTypes.at(static_cast<int>(field.type)),
                            field.unit, field.meaning});
    } else {
      others += table_row({as_code(field.name), field.meaning});
    }
  }
  return fmt::format(R"(# Columns of the results

This page is generated from `src/schema/columns.def`. [results.md](results.md) describes the files
that hold these fields, and [keys.md](keys.md) the keys of the matrix.

## Columns of `results.csv`

A column is empty where its value is unknown or does not apply. A cell's `result.json` has the same
figures under the same names, without rounding.

{}
## Fields that only `result.json` has

{}
## When two results are the same cell

`merge`, `compare` and `report` take two results for the same cell when their work and their set-up
agree. The page and `compare` also keep results from different hardware apart.

{}{}{}{})",
                     columns, others, table_head({"part", "keys and columns"}),
                     table_row({"work", traits_with(kWork)}),
                     table_row({"set-up", traits_with(kSetup)}),
                     table_row({"hardware", traits_with(kHardware)}));
}

void expect_page(const char* name, const std::string& text) {
  const fs::path page = fs::path(CNNBENCH_SOURCE_DIR) / "docs" / name;
  if (environment_variable("CNNBENCH_WRITE_REFERENCE")) write_file(page, text);
  EXPECT_EQ(read_file(page), text)
      << "To write it again: CNNBENCH_WRITE_REFERENCE=1 ctest --test-dir build -R ReferencePages";
}

TEST(ReferencePages, KeysAreThoseOfTheSchema) { expect_page("keys.md", keys_page()); }

TEST(ReferencePages, ColumnsAreThoseOfTheSchema) { expect_page("columns.md", columns_page()); }

}  // namespace
}  // namespace cnnbench
