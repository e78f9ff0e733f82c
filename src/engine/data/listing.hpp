#pragma once

#include <vector>

#include "engine/data/byte_reader.hpp"
#include "engine/data/sample.hpp"

namespace cnnbench::input {

enum class Layout { kClassFolders, kClassTars, kTfRecord, kWebDataset };

/// An image, a shard, or the tar of a class.
struct Part {
  std::string name;  ///< below the root, or within the archive
  int label = 0;
  Extent extent{};
};

/// The files of one split of compressed images.
struct Listing {
  fs::path root{};
  Layout layout = Layout::kClassFolders;
  std::string archive{};  ///< the tar that holds all parts, if any
  std::vector<Part> parts{};
  std::vector<std::string> classes{};  ///< by label, where names give the labels
  std::int64_t other_images = 0;       ///< of the classes, in formats that are not decoded
  Faults left_out{};
  std::int64_t more_left_out = 0;          ///< than `left_out` names
  std::vector<std::string> passed_over{};  ///< archives and folders that are no part of it

  bool has_classes() const {
    return layout == Layout::kClassFolders || layout == Layout::kClassTars;
  }
  fs::path file_of(const Part& part) const {
    return root / (archive.empty() ? part.name : archive);
  }
  std::string name_of(const Part& part) const {
    return file_of(part).string() + (archive.empty() ? "" : ": " + part.name);
  }
  void leave_out(const std::string& name, const std::string& why) {
    constexpr std::size_t kMostNamed = 1000;
    if (left_out.size() < kMostNamed) {
      left_out.emplace(name, why);
    } else {
      ++more_left_out;
    }
  }
};

}  // namespace cnnbench::input
