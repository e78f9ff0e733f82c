#include "engine/data/dataset.hpp"

#include <functional>
#include <numeric>
#include <utility>

#include "base/random.hpp"
#include "engine/data/byte_reader.hpp"
#include "engine/data/tfrecord.hpp"
#include "engine/data/webdataset.hpp"

namespace cnnbench::input {
namespace {

/// Sorted, and without hidden ones.
std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.'))
      names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::optional<Format> shard_format(const std::string& name) {
  if (name.ends_with(".tar")) return Format::kWebDataset;
  const bool numbered = name.find("-of-") != std::string::npos &&
                        std::isdigit(static_cast<unsigned char>(name.back())) != 0;
  if (numbered || name.ends_with(".tfrecord") || name.ends_with(".tfrecords"))
    return Format::kTfRecord;
  return std::nullopt;
}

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

}  // namespace

Dataset::Dataset(const fs::path& path, int seed) {
  try {
    const bool single = fs::is_regular_file(path);
    root_ = single ? path.parent_path() : fs::is_directory(path / "train") ? path / "train" : path;
    const auto names = single ? std::vector{path.filename().string()} : names_in(root_);
    if (!list_shards(names) && !single) list_classes(names);
  } catch (const fs::filesystem_error& error) {
    throw UnavailableError("cannot read the data in {}: {}", error.path1().string(),
                           error.code().message());
  }
  if (files_.empty()) {
    throw UnavailableError(
        "{} has no data: no folder of JPEG files for each class, no TFRecord shards such as "
        "train-00000-of-01024, and no .tar files",
        path.string());
  }
  // Not std::shuffle, whose order differs between libraries.
  for (std::size_t i = files_.size(); i > 1; --i)
    std::swap(files_[i - 1], files_[split_mix(split_mix(seed) + i) % i]);
}

bool Dataset::list_shards(const std::vector<std::string>& names) {
  const auto trains = [](const Entry& file) {
    return file.name.find("train") != std::string::npos;
  };
  for (const std::string& name : names) {
    const auto format = shard_format(name);
    if (!format || fs::is_directory(root_ / name)) continue;
    if (!files_.empty() && *format != format_)
      throw UnavailableError("{} has both TFRecord shards and .tar files", root_.string());
    format_ = *format;
    files_.push_back({name});
  }
  if (std::ranges::any_of(files_, trains)) std::erase_if(files_, std::not_fn(trains));
  return !files_.empty();
}

void Dataset::list_classes(const std::vector<std::string>& names) {
  for (int label = 0; const std::string& folder : names) {
    if (!fs::is_directory(root_ / folder)) continue;
    for (const std::string& name : names_in(root_ / folder)) {
      if (is_image_name(name)) files_.push_back({fmt::format("{}/{}", folder, name), label});
    }
    ++label;
  }
}

const Dataset::Entry& Dataset::entry_at(std::int64_t position) const {
  const std::uint64_t count = files_.size();
  const std::uint64_t pass = split_mix(position / count);
  std::uint64_t factor = pass % count;
  while (std::gcd(factor, count) != 1) ++factor;
  return files_[(position % count * factor + (pass >> 32U)) % count];
}

fs::path Dataset::path_at(std::int64_t position) const { return root_ / entry_at(position).name; }

std::unique_ptr<Shard> Dataset::open(std::int64_t position) const {
  const fs::path path = path_at(position);
  if (format_ == Format::kFolder)
    return std::make_unique<ImageFile>(path, entry_at(position).label);
  return format_ == Format::kTfRecord ? open_tfrecord(path) : open_webdataset(path);
}

SampleStream::SampleStream(const Dataset& dataset, std::int64_t index, std::int64_t count)
    : dataset_(dataset),
      stride_(dataset.format() == Format::kFolder ? count : std::min(count, dataset.file_count())),
      position_(index % stride_),
      sharers_((count - 1 - position_) / stride_ + 1),
      turn_(index / stride_) {}

void SampleStream::next(Sample& sample) {
  while (true) {
    if (!shard_) {
      const std::int64_t position = std::exchange(position_, position_ + stride_);
      sample.name = dataset_.path_at(position);
      found_any_ = false;
      shard_ = dataset_.open(position);
    }
    // The turn moves first, since a corrupt record takes one too.
    const std::int64_t turn = std::exchange(turn_, (turn_ + sharers_ - 1) % sharers_);
    const bool found_before = std::exchange(found_any_, true);
    if (shard_->next(sample, turn == 0)) {
      if (turn == 0) return;
      continue;
    }
    turn_ = turn;
    shard_.reset();
    if (!found_before) throw Corrupt("it holds no images");
  }
}

}  // namespace cnnbench::input
