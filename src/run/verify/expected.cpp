#include "run/verify/expected.hpp"

#include <csv.h>

#include <array>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace cnnbench {
namespace {

using Row = std::array<std::string, 2>;

/// Calls `visit(row, number)` with two columns of each row; `number(text)` converts a field.
template <class Visit>
void read_table(const fs::path& path, const Row& columns, Visit visit) {
  try {
    io::CSVReader<2, io::trim_chars<' '>, io::no_quote_escape<'\t'>> table(path.string());
    table.read_header(io::ignore_extra_column, columns[0], columns[1]);
    const auto number = [&](const std::string& text) {
      const auto value = parse_number(text);
      if (value) return *value;
      throw InputError("{}:{}: {} is not a number", path.string(), table.get_file_line(),
                       quote(text));
    };
    for (Row row; table.read_row(row[0], row[1]);) visit(row, number);
  } catch (const io::error::base& error) {
    throw InputError("{}", error.what());
  }
}

}  // namespace

fs::path tables_folder() { return install_prefix() / "share/cnnbench/models"; }

StepValues read_expected(const fs::path& folder, const std::string& model) {
  std::optional<double> loss;
  read_table(folder / "summary.tsv", {"model", "loss"}, [&](const Row& row, auto number) {
    if (row[0] == model) loss = number(row[1]);
  });
  if (!loss) throw InputError("{}: no row for {}", (folder / "summary.tsv").string(), model);
  StepValues expected{*loss};
  read_table(folder / (model + ".tsv"), {"weight_grad", "bias_grad"},
             [&](const Row& row, auto number) {
               for (const std::string& norm : row) {
                 if (norm != "-") expected.gradient_norms.push_back(number(norm));
               }
             });
  return expected;
}

}  // namespace cnnbench
