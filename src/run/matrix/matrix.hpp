#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "run/matrix/cluster_keys.hpp"
#include "system/placement.hpp"

namespace cnnbench {

constexpr std::size_t kMostCells = 100'000;

/// `KEY=VALUE` texts from the command line.
struct Overrides {
  std::vector<std::string> set{};
  std::vector<std::string> only{};
  std::string part{};
};

struct Matrix {
  std::string text;
  /// Those chosen, in the order of the table. Those that differ only by toolchain are neighbours.
  std::vector<Cell> cells{};
  std::set<std::string> names{};  ///< of all its cells, chosen or not
  /// By model, the devices of its cells that `--only` or `--part` leaves out.
  std::map<std::string, std::set<Device>> left_out{};
  Expectations expect{};
  bool lists_devices = false;
  std::vector<std::string> probes{};  ///< whether or not they have cells here
};

/// Anything wrong is an `InputError` that names the place and the value.
Matrix read_matrix(const fs::path& path, const Overrides& overrides, const Machine& machine);

/// Throws an `InputError` if `expect` has a rate for a model of which no cell is chosen, unless it
/// is among `excused`.
void require_expected_models(const Matrix& matrix, const std::set<std::string>& excused = {});

/// The `expect` of a matrix, or the one that `--set` gives in its place.
Expectations expectations_in(const fs::path& path, const std::vector<std::string>& assignments);

/// The Slurm cluster's name, else the host's.
std::string default_system_name();

}  // namespace cnnbench
