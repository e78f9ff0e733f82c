#include "engine/data/dataset.hpp"

#include <atomic>
#include <future>
#include <numeric>
#include <set>
#include <utility>

#include "base/random.hpp"
#include "engine/data/byte_reader.hpp"
#include "engine/data/class_tars.hpp"
#include "engine/data/layouts.hpp"
#include "engine/data/tfrecord.hpp"
#include "engine/data/webdataset.hpp"

namespace cnnbench::input {
namespace {

class ImageFile final : public Shard {
 public:
  ImageFile(const fs::path& path, int label) : file_(path), label_(label) {}

  bool next(Sample& sample, bool /*wanted*/) override {
    if (std::exchange(done_, true)) return false;
    file_.read(sample.bytes, file_.left());
    sample.label = label_;
    return true;
  }

 private:
  ByteReader file_;
  int label_;
  bool done_ = false;
};

class TableRow final : public Shard {
 public:
  TableRow(const PixelTable& table, std::int64_t index) : table_(table), index_(index) {}

  bool next(Sample& sample, bool /*wanted*/) override {
    if (std::exchange(done_, true)) return false;
    table_.get(index_, sample);
    return true;
  }

 private:
  const PixelTable& table_;
  std::int64_t index_;
  bool done_ = false;
};

[[noreturn]] void fail_to_list(const fs::filesystem_error& error) {
  throw UnavailableError("cannot read the data in {}: {}", error.path1().string(),
                         error.code().message());
}

std::int64_t count_records(const Dataset& dataset, std::int64_t position) {
  std::int64_t count = 0;
  try {
    Sample sample;
    for (const auto shard = dataset.open(position, dataset.part_count(), sample.name);
         shard->next(sample, false);)
      ++count;
  } catch (const Unusable&) {
    return count;  // the rest is lost, as the reader that meets it will report
  }
  return count;
}

std::string layout_in_words(const Listing& listing) {
  if (listing.layout == Layout::kClassFolders) return "a folder for each class";
  if (listing.layout == Layout::kClassTars)
    return listing.archive.empty() ? "a tar for each class" : "a tar of class tars";
  const char* kind = listing.layout == Layout::kWebDataset                    ? "WebDataset"
                     : is_gzipped_tfrecord(listing.file_of(listing.parts[0])) ? "gzipped TFRecord"
                                                                              : "TFRecord";
  return counted(std::ssize(listing.parts), fmt::format("{} shard", kind));
}

bool is_quickly_read(const Listing& listing) {
  std::uint64_t left = std::uint64_t{64} << 20U;
  for (const Part& part : listing.parts) {
    std::error_code error;  // which a reader reports
    const std::uint64_t size =
        std::min(fs::file_size(listing.file_of(part), error), part.extent.size);
    if (error) continue;
    if (size > left) return false;
    left -= size;
  }
  return true;
}

}  // namespace

Dataset::Dataset(const fs::path& path, int seed) {
  try {
    auto found = find_training(path);
    if (auto* listing = std::get_if<Listing>(&found)) {
      listing_ = std::move(*listing);
    } else {
      table_ = pixel_files_.emplace(std::get<PixelFiles>(found)).read_training();
    }
  } catch (const fs::filesystem_error& error) {
    fail_to_list(error);
  }
  shuffle(seed);
}

// Not std::shuffle, whose order differs between libraries.
void Dataset::shuffle(int seed) {
  order_.resize(table_ ? table_->labels.size() : listing_.parts.size());
  std::iota(order_.begin(), order_.end(), 0);
  for (std::size_t i = order_.size(); i > 1; --i)
    std::swap(order_[i - 1], order_[split_mix(split_mix(seed) + i) % i]);
}

Dataset Dataset::validation() const {
  Dataset split;
  try {
    if (pixel_files_) split.table_ = pixel_files_->read_validation();
    if (!pixel_files_) split.listing_ = find_validation(listing_);
  } catch (const fs::filesystem_error& error) {
    fail_to_list(error);
  }
  if (split.planes() != planes()) {
    const Planes& other = split.table_->planes;
    throw Error("the images of {} have {}x{} pixels, and those of the training split {}x{}",
                split.table_->sources[0].path, other.height, other.width, table_->planes.height,
                table_->planes.width);
  }
  split.shuffle(0);
  return split;
}

std::string Dataset::format_name() const {
  return table_ ? table_->format : input::format_name(listing_.layout);
}

std::int64_t Dataset::file_count() const {
  return table_ ? table_->files : listing_.archive.empty() ? std::ssize(listing_.parts) : 1;
}

std::optional<Planes> Dataset::planes() const {
  return table_ ? std::optional(table_->planes) : std::nullopt;
}

std::int64_t Dataset::count_samples() const {
  if (!has_shards()) return part_count();
  constexpr std::int64_t kThreads = 16;  // which mostly wait for storage
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> total = 0;
  std::vector<std::future<void>> counters(std::min(kThreads, part_count()));
  for (auto& counter : counters) {
    counter = std::async(std::launch::async, [&] {
      for (std::int64_t part = next++; part < part_count(); part = next++)
        total += count_records(*this, part);
    });
  }
  for (auto& counter : counters) counter.get();
  return total;
}

Contents Dataset::contents() const {
  if (table_) {
    return {table_->layout, part_count(),
            std::ssize(std::set(table_->labels.begin(), table_->labels.end()))};
  }
  Contents contents{layout_in_words(listing_)};
  std::set<std::int64_t> labels;
  if (listing_.has_classes()) {
    for (const Part& part : listing_.parts) labels.insert(part.label);
  }
  if (!has_shards()) {
    contents.images = part_count() + listing_.other_images;
  } else if (is_quickly_read(listing_)) {
    contents.images = 0;
    Sample sample;
    for (SampleStream stream(*this, 0, 1, true);;) {
      try {
        if (!stream.next(sample)) break;
      } catch (const Unusable&) {
        continue;
      }
      ++*contents.images;
      labels.insert(sample.label);
    }
  }
  if (contents.images || listing_.has_classes()) contents.classes = std::ssize(labels);
  return contents;
}

// Readers that have a share in common each pass over the headers of the others' images.
std::int64_t Dataset::share_count(std::int64_t readers) const {
  constexpr std::int64_t kFewestClasses = 32;
  if (listing_.layout != Layout::kClassTars) return part_count();
  std::int64_t shares = std::clamp<std::int64_t>(part_count() / kFewestClasses, 1, readers);
  while (readers % shares != 0) --shares;  // or else some classes would be read twice as fast
  return shares;
}

std::uint32_t Dataset::part_at(std::int64_t position) const {
  const std::uint64_t count = order_.size();
  const std::uint64_t pass = split_mix(position / count);
  std::uint64_t factor = pass % count;
  while (std::gcd(factor, count) != 1) ++factor;
  return order_[(position % count * factor + (pass >> 32U)) % count];
}

std::unique_ptr<Shard> Dataset::open(std::int64_t position, std::int64_t shares,
                                     std::string& name) const {
  if (table_) return std::make_unique<TableRow>(*table_, part_at(position));
  if (listing_.layout == Layout::kClassTars) {
    std::vector<std::uint32_t> parts;
    for (std::int64_t place = position % shares; place < part_count(); place += shares)
      parts.push_back(part_at(position / shares * part_count() + place));
    return mix_class_tars(listing_, parts, position);
  }
  const Part& part = listing_.parts[part_at(position)];
  const fs::path path = listing_.file_of(part);
  name = path;
  if (!has_shards()) return std::make_unique<ImageFile>(path, part.label);
  return listing_.layout == Layout::kTfRecord ? open_tfrecord(path) : open_webdataset(path);
}

SampleStream::SampleStream(const Dataset& dataset, std::int64_t index, std::int64_t count,
                           bool one_pass)
    : dataset_(dataset),
      one_pass_(one_pass),
      shares_(dataset.share_count(count)),
      stride_(dataset.has_shards() ? std::min(count, shares_) : count),
      position_(index % stride_),
      sharers_((count - 1 - position_) / stride_ + 1),
      turn_(index / stride_) {}

bool SampleStream::next(Sample& sample) {
  while (true) {
    if (!shard_) {
      if (one_pass_ && position_ >= shares_) return false;
      found_any_ = false;
      shard_ = dataset_.open(std::exchange(position_, position_ + stride_), shares_, sample.name);
    }
    // The turn moves first, since a corrupt record takes one too.
    const std::int64_t turn = std::exchange(turn_, (turn_ + sharers_ - 1) % sharers_);
    const bool found_before = std::exchange(found_any_, true);
    if (shard_->next(sample, turn == 0)) {
      if (turn == 0) return true;
      continue;
    }
    turn_ = turn;
    shard_.reset();
    if (!found_before) throw LeftOut("it holds no images");
  }
}

}  // namespace cnnbench::input
