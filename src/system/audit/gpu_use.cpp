#include "system/audit/gpu_use.hpp"

#include "base/text.hpp"

namespace cnnbench::audit {

std::set<unsigned> open_gpus(const fs::path& root, pid_t pid) {
  constexpr std::string_view kStem = "/dev/nvidia";
  std::set<unsigned> minors;
  std::error_code error;
  for (fs::directory_iterator entry(root / "proc" / std::to_string(pid) / "fd", error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code closed;
    const std::string target = fs::read_symlink(entry->path(), closed);
    if (const auto minor =
            target.starts_with(kStem) ? parse_integer(target.substr(kStem.size())) : std::nullopt)
      minors.insert(*minor);
  }
  return minors;
}

}  // namespace cnnbench::audit
