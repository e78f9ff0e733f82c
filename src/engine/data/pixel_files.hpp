#pragma once

#include <optional>

#include "engine/data/pixel_table.hpp"

namespace cnnbench::input {

/// The files of one data set of raw pixels.
class PixelFiles {
 public:
  /// `path` is a file of training images, or a folder that has them at most two folders down.
  /// Throws `UnavailableError` if it has several data sets.
  static std::optional<PixelFiles> find(const fs::path& path);

  PixelTable read_training() const;
  /// Throws `UnavailableError` if there is none.
  PixelTable read_validation() const;

 private:
  PixelFiles(fs::path folder, std::vector<fs::path> training, int cifar_classes)
      : folder_(std::move(folder)), training_(std::move(training)), cifar_classes_(cifar_classes) {}

  bool is_pickled() const { return cifar_classes_ > 0 && training_[0].extension() != ".bin"; }
  PixelTable read_cifar_split(const std::vector<fs::path>& files) const;
  static std::vector<PixelFiles> all_in(const fs::path& folder);
  PixelTable read_idx_split(const std::vector<std::string>& words) const;

  fs::path folder_;
  std::vector<fs::path> training_;  ///< the files of its images
  int cifar_classes_;               ///< 0 for IDX
};

}  // namespace cnnbench::input
