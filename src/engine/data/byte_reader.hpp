#pragma once

#include <optional>

#include "base/files.hpp"

namespace cnnbench::input {

/// Walks through a file. All its failures are `Corrupt`.
class ByteReader {
 public:
  explicit ByteReader(const fs::path& path);

  std::uint64_t position() const { return position_; }
  std::uint64_t left() const { return size_ - position_; }

  void read(std::string& into, std::uint64_t count);
  void skip(std::uint64_t count);

 private:
  std::optional<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace cnnbench::input
