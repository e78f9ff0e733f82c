#pragma once

#include "cli/command.hpp"
#include "schema/cell.hpp"

// The flags of tf_cnn_benchmarks, of any of its releases, that set nothing in a cell.

namespace cnnbench {

struct ForeignFlag {
  /// Where it would change the work that is measured, unless its value is harmless.
  enum class Matters { kNever, kAlways, kWithData, kInFp16, kOnSeveralDevices };

  Option option;  ///< whose help says why it has no effect
  Matters matters = Matters::kNever;
  std::vector<std::string> harmless{};
  std::string instead{};

  bool changes_work(const std::string& value, const Cell& cell) const;
};

const std::vector<ForeignFlag>& foreign_flags();

}  // namespace cnnbench
