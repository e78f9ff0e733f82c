#pragma once

#include <optional>
#include <string>

// What other people's names for columns and models mean.
namespace cnnbench {

/// One of our own columns, `gpus` or `unit`; else empty.
std::string column_meaning(std::string_view heading);

/// Whether the heading of a rate says `training` or `forward`; else empty.
std::string mode_in_heading(std::string_view heading);

/// Our name for a network, if the text is one that we know by any spelling.
std::optional<std::string> known_model(std::string_view text);

}  // namespace cnnbench
