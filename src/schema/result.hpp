#pragma once

#include <memory>

#include "schema/run.hpp"

namespace cnnbench {

/// Where a cell stands among a matrix's cells, devices and toolchains, from 0.
struct Position {
  int cell = 0;
  int device = 0;
  int toolchain = 0;

  CNNBENCH_RECORD(cell, device, toolchain)
};

/// All that is known of one cell, measured or imported. Its fields are declared in columns.def.
struct Result {
  // Each of these is empty where its value is unknown.
  using Text = std::string;
  using Texts = std::vector<std::string>;
  using Count = std::optional<std::int64_t>;
  using Number = std::optional<double>;
  using Switch = std::optional<bool>;

#define FIELD(name, Type, ...) Type name{};
#define COLUMN FIELD
#include "schema/columns.def"

  /// Text that the first release's `import` stored where a number belongs, by column.
  ByName<std::string> unparsed{};
  /// The file as it was read, so that writing it again changes only what has been changed.
  std::shared_ptr<const Json> stored{};

  bool ok() const { return status == Status::kOk; }
  bool is_probe() const { return find_probe(model) != nullptr; }
  bool counts_images() const { return unit == kImagesPerSecond; }
  /// Whether several processes gave the rate. Processes differ more than the steps of one do.
  bool has_repeats() const { return rates.empty() ? repeats > 1 : rates.size() > 1; }
  /// The noise that the interval covers; empty if there is no interval.
  std::string interval_scope() const;
  /// Such as `95% within one process: 5.10 to 5.31`.
  std::string interval_text() const;
};

/// Such as `tokens/second` for `tokens/s`.
std::string unit_in_words(std::string_view unit);

/// As the tables show it; empty if it is unknown.
std::string figure_text(std::optional<double> figure);

}  // namespace cnnbench
