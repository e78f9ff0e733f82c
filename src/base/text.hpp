#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cnnbench {

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// Such as `1 node` or `2 nodes`. Without `many`, the plural adds an `s`.
std::string counted(std::int64_t count, std::string_view one, std::string_view many = "");

/// The spelling under which keys and names are compared: trimmed, lower case, `_` for `-`.
std::string fold_name(std::string_view name);

/// User text made safe for a one-line message: quoted, escaped and cut if long.
std::string quote(std::string_view text);

/// One shell word that stands for exactly `text`.
std::string shell_quote(std::string_view text);

/// `text` reduced to characters that are safe in a file name.
std::string file_name_part(std::string_view text);

/// Sixteen hexadecimal digits that tell texts apart. It is no defence against a forger.
std::string fingerprint(std::string_view text);

/// The length of the longest prefix that is valid UTF-8.
std::size_t valid_utf8_length(std::string_view text);

/// Both take the whole text or nothing, in any locale. `parse_number` refuses NaN and infinity.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

/// `did you mean "x"?` when a valid name is near, else the list of valid names.
std::string suggest(std::string_view wrong, const std::vector<std::string>& valid);

}  // namespace cnnbench
