#pragma once

#include <functional>
#include <string_view>

#include "base/files.hpp"

namespace cnnbench {

constexpr std::size_t kLongestLine = std::size_t{1} << 16U;

/// Calls `visit(line, number)` on each line of a file of any size, in UTF-8 and without its end.
/// Reads UTF-16 too, takes CR for a line end, and cuts a line at `kLongestLine` bytes.
void for_each_line(const fs::path& path,
                   const std::function<void(std::string_view, std::int64_t)>& visit);

/// A whole text in UTF-8, from UTF-8, UTF-16 or else Windows-1252, without a byte order mark.
std::string decode_text(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view text);

/// Without a terminal's codes for colours and the like.
std::string without_colours(std::string_view text);

/// With CR LF and CR as LF.
std::string with_newlines(std::string_view text);

}  // namespace cnnbench
