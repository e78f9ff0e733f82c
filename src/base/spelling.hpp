#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cnnbench {

/// The valid name of which `wrong` is likely a slip or an abbreviation, if there is one.
std::optional<std::string> near_miss(std::string_view wrong, const std::vector<std::string>& valid);

}  // namespace cnnbench
