#pragma once

#include "cli/command.hpp"

// What `--help` prints. modules/completion.bash reads the lines that are indented by two spaces.
namespace cnnbench {

std::string overview_text(const std::vector<Command>& commands);
std::string help_text(const Command& command);

/// Such as `--out DIR` or `MODEL...`.
std::string usage_of(const Option& option);
/// Its help, and whether it can be repeated.
std::string meaning_of(const Option& option);
/// What follows the command's name, such as `[OPTIONS] DIR... --out DIR`.
std::string synopsis_of(const Command& command);

}  // namespace cnnbench
