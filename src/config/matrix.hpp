#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "config/cell.hpp"

namespace cnnbench {

constexpr std::size_t kMostCells = 100'000;

/// `KEY=VALUE` texts from the command line.
struct Overrides {
  std::vector<std::string> set{};
  std::vector<std::string> only{};
};

/// The cells of a matrix, in the order of its table; those that differ only by toolchain are
/// neighbours. Anything wrong is an `InputError` that names the place and the value.
std::vector<Cell> read_matrix(const fs::path& path, const Overrides& overrides,
                              const Machine& machine);

/// The Slurm cluster's name, else the host's.
std::string default_system_name();

}  // namespace cnnbench
