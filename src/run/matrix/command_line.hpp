#pragma once

#include "schema/cell.hpp"

// The `command` of a toolchain, in which `{key}` stands for a setting of the cell.
namespace cnnbench {

/// Returns the command, or throws an `InputError` on an unknown placeholder.
std::string check_placeholders(const std::string& command);

bool has_placeholder(const std::string& command, const std::string& key);

/// Every value is a number or a name from a fixed list, so none needs quotes.
std::string fill_placeholders(const Cell& cell);

/// Refuses cells that differ only in something that their command is never told.
void check_commands(const std::vector<Cell>& cells);

}  // namespace cnnbench
