#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace cnnbench {

/// Keeps keys in the order written, so that files read well.
using Json = nlohmann::ordered_json;

/// Ends with a newline. Bytes that are not UTF-8, as in a crashed program's output, are replaced.
std::string json_document(const Json& json);
std::string json_line(const Json& json);

}  // namespace cnnbench
