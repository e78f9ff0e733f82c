#pragma once

#include <memory>

#include "engine/data/sample.hpp"
#include "engine/data/tar.hpp"

// Tar files in which neighbours with one stem form a sample: an image, and its label in `.cls`.
namespace cnnbench::input {

constexpr std::string_view kOutOfOrder =
    "the tar's members are out of order, so images and their .cls are not neighbours; pack it "
    "with `tar --sort=name`";

std::unique_ptr<Shard> open_webdataset(const fs::path& path);

/// The two members of a sample, whose name is their stem.
std::string to_tar_members(const Sample& sample);

/// Without its endings, as in `.input.jpg`. A part with a digit, as in `shot.1.jpg`, is no ending.
std::string sample_stem(const std::string& name);

/// Tallies how the images and labels among a tar's members go together.
class Pairing {
 public:
  void add(const std::string& name);

  std::int64_t labels() const { return labels_; }
  std::int64_t neighbours() const { return neighbours_; }  ///< pairs that lie together
  bool has_pair(const std::string& stem) const;            ///< wherever its two lie
  bool is_out_of_order() const;                            ///< in most of its pairs

 private:
  std::map<std::string, int> surplus_;  ///< of images over labels, by stem
  std::string unpaired_;                ///< the last image or label, if it still lacks the other
  std::int64_t labels_ = 0;
  std::int64_t neighbours_ = 0;
};

}  // namespace cnnbench::input
