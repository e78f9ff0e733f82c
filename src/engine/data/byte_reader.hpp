#pragma once

#include <limits>
#include <optional>

#include "base/files.hpp"

namespace cnnbench::input {

/// A stretch of a file, which by default is all of it.
struct Extent {
  std::uint64_t start = 0;
  std::uint64_t size = std::numeric_limits<std::uint64_t>::max();
};

/// Walks through a file. All its failures are `Corrupt`.
class ByteReader {
 public:
  explicit ByteReader(const fs::path& path, Extent extent = {});

  /// Goes to the start of another stretch of the file. Positions count from there.
  void select(Extent extent);

  std::uint64_t position() const { return position_; }
  std::uint64_t left() const { return extent_.size - position_; }

  void read(std::string& into, std::uint64_t count);
  void skip(std::uint64_t count);
  /// Leaves the position as it is.
  void read_at(std::string& into, Extent part) const;

 private:
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  Extent extent_;
  std::uint64_t position_ = 0;
};

}  // namespace cnnbench::input
