#include "base/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace cnnbench {

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("open");
}

File::~File() { ::close(descriptor_); }

std::string File::read(std::size_t limit) {
  std::string text;
  std::array<char, 16384> chunk{};
  while (text.size() < limit) {
    const ssize_t count =
        ::read(descriptor_, chunk.data(), std::min(chunk.size(), limit - text.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read");
    if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return text;
}

void File::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count < 0 && errno != EINTR) fail("write");
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::sync() {
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

void File::fail(std::string_view action) const {
  const std::string cause = last_system_error();
  throw Error("{}: cannot {}: {}", path_.string(), action, cause);
}

std::string read_file(const fs::path& path) { return File(path, O_RDONLY).read(); }

std::string read_input_file(const fs::path& path, std::size_t most_bytes) {
  std::string text;
  try {
    text = File(path, O_RDONLY).read(most_bytes + 1);
  } catch (const Error& error) {
    throw InputError("{}", error.what());
  }
  if (text.size() > most_bytes) {
    throw InputError("{}: the file is larger than the limit of {}", path.string(),
                     format_bytes(static_cast<double>(most_bytes)));
  }
  return text;
}

std::optional<std::string> read_system_file(const fs::path& path) {
  try {
    return std::string(trim(read_file(path)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string system_text(const fs::path& path) { return read_system_file(path).value_or(""); }

std::optional<double> system_number(const fs::path& path) {
  return parse_number(system_text(path));
}

std::vector<fs::path> system_entries(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> entries;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(prefix)) entries.push_back(entry.path());
  }
  std::ranges::sort(entries, {}, [](const fs::path& path) {
    return std::pair{path.native().size(), path};
  });
  return entries;
}

fs::path system_root() { return environment_variable("CNNBENCH_SYSTEM_ROOT").value_or("/"); }

bool exists_on_shared_disk(const fs::path& path) {
  std::error_code absent;
  return std::any_of(fs::directory_iterator(path.parent_path(), absent), {},
                     [&](const auto& entry) { return entry.path().filename() == path.filename(); });
}

void write_file(const fs::path& path, std::string_view text) {
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), ::getpid());
  try {
    File file(partial, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(text);
    file.sync();
    fs::rename(partial, path);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

void append_to_file(const fs::path& path, std::string_view text) {
  File(path, O_WRONLY | O_CREAT | O_APPEND).write(text);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = fs::absolute(parent) / "cnnbench-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw Error("{}: cannot create: {}", pattern, last_system_error());
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace cnnbench
