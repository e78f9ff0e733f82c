#pragma once

#include <memory>
#include <vector>

#include "base/names.hpp"
#include "engine/data/listing.hpp"
#include "engine/data/pixel_files.hpp"

namespace cnnbench::input {

/// The ways in which cnnbench itself stores compressed images.
enum class Format { kFolder, kTfRecord, kWebDataset };

inline Names names_of(Format) { return {"format", {"folder", "tfrecord", "webdataset"}}; }

/// What a split holds. A count is absent if it would take reading much of the split.
struct Contents {
  std::string layout;                    ///< in words
  std::optional<std::int64_t> images{};  ///< with those that cannot be decoded
  std::optional<std::int64_t> classes{};
};

/// One split of a data set. Its parts are its shards, the tars of its classes, or else its single
/// images, and their order is shuffled, but the same on every node.
class Dataset {
 public:
  /// The training split. Throws `UnavailableError` if `path` has none.
  Dataset(const fs::path& path, int seed);

  /// The held-out split that goes with this one. Throws `UnavailableError` if there is none.
  Dataset validation() const;

  std::string format_name() const;
  const Listing& listing() const { return listing_; }
  bool has_shards() const { return listing_.layout != Layout::kClassFolders; }
  bool counts_classes_from_one() const { return listing_.layout == Layout::kTfRecord; }
  /// The shape of all its samples if they are raw pixels, which it holds in memory.
  std::optional<Planes> planes() const;

  std::int64_t file_count() const;
  std::int64_t part_count() const { return std::ssize(order_); }
  /// It walks through every shard, but decodes nothing, so damaged images count too.
  std::int64_t count_samples() const;
  /// It reads small shards through, which puts them in the page cache.
  Contents contents() const;

  /// Into how many shares a pass is cut for so many readers. Each has one part, or many class tars.
  std::int64_t share_count(std::int64_t readers) const;
  /// Positions go on without end, and each pass deals the parts out to its `shares` in another
  /// order. `name` is set even if this throws `Unusable`.
  std::unique_ptr<Shard> open(std::int64_t position, std::int64_t shares, std::string& name) const;

 private:
  Dataset() = default;

  void shuffle(int seed);
  std::uint32_t part_at(std::int64_t position) const;

  Listing listing_;
  std::optional<PixelFiles> pixel_files_;
  std::optional<PixelTable> table_;
  std::vector<std::uint32_t> order_;
};

/// One of `count` readers, which between them meet each sample once in a pass. They take shares in
/// turn, or records in turn where shares are too few.
class SampleStream {
 public:
  SampleStream(const Dataset& dataset, std::int64_t index, std::int64_t count,
               bool one_pass = false);

  /// Returns false once its one pass is over. After `Unusable`, whose sample is named, it may be
  /// called again.
  bool next(Sample& sample);

 private:
  const Dataset& dataset_;
  bool one_pass_;
  std::int64_t shares_;
  std::int64_t stride_;
  std::int64_t position_;
  std::int64_t sharers_ = 1;  ///< of each of its files
  std::int64_t turn_ = 0;     ///< records to pass over before its next
  bool found_any_ = false;    ///< in the open file
  std::unique_ptr<Shard> shard_;
};

}  // namespace cnnbench::input
