#include "results/logs/horovod_lines.hpp"

#include "results/logs/tf_lines.hpp"

namespace cnnbench::horovod_lines {
namespace {

using tf_lines::after;
using tf_lines::first_word;

/// Ports of the scripts print XPU, HPU and the like.
std::optional<Size> size_of(std::string_view device, std::string_view count) {
  const auto number = tf_lines::whole_number(first_word(count));
  if (!number || *number > 1'000'000 || device.size() != 3 || !device.ends_with("PU"))
    return std::nullopt;
  return Size{to_lower(device), *number};
}

}  // namespace

std::optional<Size> job_size(std::string_view line) {
  const auto rest = after(line, "Number of ");
  if (!rest || rest->find("s:") != 3) return std::nullopt;
  return size_of(rest->substr(0, 3), rest->substr(5));
}

bool is_iteration(std::string_view line) {
  const auto rest = after(line, "Iter #");
  return rest && after(*rest, " img/sec per ") &&
         std::isdigit(static_cast<unsigned char>((*rest)[0])) != 0;
}

std::optional<Total> total(std::string_view line) {
  const auto rest = after(line, "Total img/sec on ");
  const auto figures = rest ? after(*rest, "(s):") : std::nullopt;
  if (!figures || !after(*figures, "+-")) return std::nullopt;
  const std::string_view devices = rest->substr(0, rest->find("(s):"));
  const auto size = size_of(devices.substr(devices.rfind(' ') + 1), devices);
  if (!size) return std::nullopt;
  return Total{*size, *figures};
}

}  // namespace cnnbench::horovod_lines
