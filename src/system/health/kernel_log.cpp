#include "system/health/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <regex>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cnnbench::health {

// Those that NVIDIA's device plug-in for Kubernetes passes over.
bool Xid::is_a_programs() const {
  return std::ranges::count(std::array{13, 31, 43, 45, 68, 109}, number) > 0;
}

std::vector<Xid> find_xids(std::string_view log) {
  constexpr std::size_t kLongest = 60;
  constexpr std::string_view kStart = "NVRM: Xid (";
  const std::regex pattern(
      R"(\((?:PCI:)?([0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2})[^)]*\): (\d{1,4}))");
  std::vector<Xid> xids;
  for (auto at = log.find(kStart); at != std::string_view::npos; at = log.find(kStart, at + 1)) {
    const std::string line = split(log.substr(at, kLongest), '\n')[0];
    if (std::smatch match; std::regex_search(line, match, pattern))
      xids.push_back({match.str(1) + ".0", std::stoi(match.str(2))});
  }
  return xids;
}

KernelLog::KernelLog(const fs::path& root) {
  try {
    file_ = std::make_unique<File>(root / "dev/kmsg", O_RDONLY | O_NONBLOCK);
  } catch (const Error&) {
    return;  // `is_readable` says so
  }
}

void KernelLog::skip_to_end() {
  if (file_) ::lseek(file_->descriptor(), 0, SEEK_END);
}

// Each read gives one record, then EAGAIN. EPIPE says only that older ones were overwritten.
std::string KernelLog::read_new() {
  std::string text;
  std::array<char, 8192> record{};
  while (file_) {
    const ssize_t count = ::read(file_->descriptor(), record.data(), record.size());
    if (count == 0 || (count < 0 && errno != EPIPE && errno != EINTR)) break;
    if (count > 0) text.append(record.data(), count);
  }
  return text;
}

}  // namespace cnnbench::health
