#pragma once

#include <memory>

#include "base/files.hpp"

struct gzFile_s;

namespace cnnbench::input {

/// Reads a file through, and unpacks it if it is gzipped. Its errors name the file.
class Unpacker {
 public:
  explicit Unpacker(const fs::path& path);

  /// Returns whether the file had all `count` bytes. It goes piece by piece, so that a wrong count
  /// takes no more memory than the file has content.
  bool append(std::string& into, std::uint64_t count);

  const std::string& path() const { return path_; }

 private:
  void check() const;

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace cnnbench::input
