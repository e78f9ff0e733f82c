#pragma once

#include "schema/cell.hpp"

// What is worth knowing before a matrix's work starts. Each note is a line, or empty.
namespace cnnbench {

/// If toolchains are compared, with too few repeats to tell them apart.
std::string repeats_note(const std::vector<Cell>& cells);

/// For each module tree that is absent here, though the jobs' nodes may have it.
std::string module_tree_notes(const std::vector<Cell>& cells);

}  // namespace cnnbench
