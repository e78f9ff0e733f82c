#pragma once

#include <string>
#include <string_view>

namespace cnnbench {

/// Text that XML and Prometheus accept. A byte that is not UTF-8, or a control character other than
/// a tab or a newline, is spelt as in `\x1b`.
std::string printable(std::string_view text);

}  // namespace cnnbench
