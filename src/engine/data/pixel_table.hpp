#pragma once

#include <vector>

#include "base/files.hpp"
#include "engine/data/sample.hpp"

// Small data sets that are stored as raw pixels: IDX files, and CIFAR's files.
namespace cnnbench::input {

/// The most that the images of one split may take, since every rank holds them all.
constexpr std::uint64_t kMostTableBytes = std::uint64_t{1} << 32U;

/// One split, in memory.
struct PixelTable {
  /// A file, and how many images it and the files before it label.
  struct Source {
    std::string path;
    std::int64_t end;
  };

  std::string format;
  std::string layout;  ///< in words
  std::int64_t files = 0;
  Planes planes{};
  std::string pixels{};
  std::vector<std::uint8_t> labels{};
  std::vector<Source> sources{};

  void get(std::int64_t index, Sample& sample) const;
};

/// These take plain or gzipped files, and throw an `Error` that names a damaged one.
PixelTable read_idx(const fs::path& images, const fs::path& labels);
/// `classes` is 10 or 100.
PixelTable read_cifar(const std::vector<fs::path>& files, int classes);
/// The same for its Python version.
PixelTable read_pickled_cifar(const std::vector<fs::path>& files, int classes);

}  // namespace cnnbench::input
