#pragma once

#include <optional>
#include <string>

// What single lines of Horovod's synthetic benchmarks say. All its frameworks print the same ones,
// and only from rank 0.
namespace cnnbench::horovod_lines {

struct Size {
  std::string device;  ///< in lower case
  std::int64_t count;
};

/// Of `Number of GPUs: 8`.
std::optional<Size> job_size(std::string_view line);

/// Such as `Iter #0: 1785.8 img/sec per GPU`.
bool is_iteration(std::string_view line);

struct Total {
  Size size;
  std::string_view figures;  ///< the rate, and then its spread
};

/// Of `Total img/sec on 8 GPU(s): 14281.2 +-25.0`. Nothing if it is cut off before the spread.
std::optional<Total> total(std::string_view line);

}  // namespace cnnbench::horovod_lines
