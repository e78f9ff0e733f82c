#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// What mpirun, horovodrun and srun add to a log.
namespace cnnbench::launcher_lines {

/// Of a line that starts with `[1,3]<stdout>:`, `[3]<stdout>:`, `[3] ` or `3: `.
std::optional<std::int64_t> rank_label(std::string_view line);

/// Whether the line echoes a command that starts ranks.
bool is_launch(std::string_view line);

}  // namespace cnnbench::launcher_lines
