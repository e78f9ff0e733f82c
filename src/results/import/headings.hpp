#pragma once

#include <optional>
#include <string>

// What other people's names for columns and models mean.
namespace cnnbench {

/// One of our own columns, `gpus` or `unit`; else empty.
std::string column_meaning(std::string_view heading);

/// The same in a table of ours. Only there do the columns from `rate` on count, since other tables
/// mean other things by words such as `accuracy` and `job`.
std::string own_column(const std::string& heading);

/// Whether the heading of a rate says `training` or `forward`; else empty.
std::string mode_in_heading(std::string_view heading);

/// Of a heading such as `BS = 32`.
std::optional<std::int64_t> batch_in_heading(std::string_view heading);

/// Whether a column of figures with this heading holds no rates, but prices, versions or the like.
bool names_other_measure(std::string_view heading);

/// Our name for an image model, if the text is one that we know by any spelling.
std::optional<std::string> known_model(std::string_view text);

}  // namespace cnnbench
