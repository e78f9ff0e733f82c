#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cnnbench {

namespace fs = std::filesystem;

/// An open file descriptor.
class File {
 public:
  File(fs::path path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// Reads until the end of the file, or until `limit` bytes have been read.
  std::string read(std::size_t limit = std::string::npos);
  void write(std::string_view text);
  void sync();
  int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail(std::string_view action) const;

  fs::path path_;
  int descriptor_;
};

std::string read_file(const fs::path& path);

/// Reads a file that the user named. Any problem, its size included, is an `InputError`.
std::string read_input_file(const fs::path& path, std::size_t most_bytes);

/// The trimmed text of a /proc or /sys file, which may well be absent.
std::optional<std::string> read_system_file(const fs::path& path);
/// The same, where absent is empty.
std::string system_text(const fs::path& path);
std::optional<double> system_number(const fs::path& path);

/// What a folder of /proc or /sys holds whose name starts so, with 9 before 10. It may be absent.
std::vector<fs::path> system_entries(const fs::path& folder, std::string_view prefix = "");

/// Where the hardware's /sys, /proc and /dev are: `/`, unless `CNNBENCH_SYSTEM_ROOT` says
/// otherwise.
fs::path system_root();

/// For a file that another node writes. It lists the folder, since NFS remembers for up to a minute
/// that a name was absent.
bool exists_on_shared_disk(const fs::path& path);

/// Writes, syncs and renames, so that a reader on any node sees the old file or the new one.
void write_file(const fs::path& path, std::string_view text);

void append_to_file(const fs::path& path, std::string_view text);

/// A new folder that is removed with all its contents at the end of its life.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// The text of the current `errno`.
std::string last_system_error();

}  // namespace cnnbench
