#pragma once

#include <memory>
#include <vector>

#include "base/files.hpp"
#include "base/names.hpp"
#include "engine/data/sample.hpp"

namespace cnnbench::input {

enum class Format { kFolder, kTfRecord, kWebDataset };

inline Names names_of(Format) { return {"format", {"folder", "tfrecord", "webdataset"}}; }

/// The files of a data set, in an order that is shuffled, but the same on every node.
class Dataset {
 public:
  /// `path` is a shard, a folder of shards, or a folder with a folder of images for each class;
  /// or it has such a folder named `train`. Throws `UnavailableError` if it is none of these.
  Dataset(const fs::path& path, int seed);

  Format format() const { return format_; }
  std::int64_t file_count() const { return std::ssize(files_); }

  /// Positions go on without end, and each pass over the files has another order.
  fs::path path_at(std::int64_t position) const;
  std::unique_ptr<Shard> open(std::int64_t position) const;

 private:
  struct Entry {
    std::string name;  ///< below the root
    int label = 0;
  };

  bool list_shards(const std::vector<std::string>& names);
  void list_classes(const std::vector<std::string>& names);
  const Entry& entry_at(std::int64_t position) const;

  fs::path root_;
  Format format_ = Format::kFolder;
  std::vector<Entry> files_;
};

/// One of `count` readers, which between them meet each sample once in a pass. They take files in
/// turn, or records in turn where files are too few.
class SampleStream {
 public:
  SampleStream(const Dataset& dataset, std::int64_t index, std::int64_t count);

  /// After `Corrupt`, whose sample is named, it may be called again.
  void next(Sample& sample);

 private:
  const Dataset& dataset_;
  std::int64_t stride_;
  std::int64_t position_;
  std::int64_t sharers_ = 1;  ///< of each of its files
  std::int64_t turn_ = 0;     ///< records to pass over before its next
  bool found_any_ = false;    ///< in the open file
  std::unique_ptr<Shard> shard_;
};

}  // namespace cnnbench::input
