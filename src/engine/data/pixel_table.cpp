#include "engine/data/pixel_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "engine/data/cifar_pickle.hpp"
#include "engine/data/unpacker.hpp"

namespace cnnbench::input {
namespace {

/// The sizes of an IDX file's array of bytes, which must have this rank.
std::vector<std::int64_t> read_idx_sizes(Unpacker& file, char rank, std::string_view what) {
  const std::string magic{0, 0, 8, rank};
  std::string header;
  const bool whole = file.append(header, std::uint64_t{4} * (1 + rank));
  if (header.size() >= magic.size() && !header.starts_with(magic)) {
    const auto* start = reinterpret_cast<const unsigned char*>(header.data());
    throw Error("{} is not an IDX file of {}: it starts with {:02x}, and not with 00 00 08 {:02x}",
                file.path(), what, fmt::join(start, start + magic.size(), " "), int{rank});
  }
  if (!whole) throw Error("{} is cut short within its header", file.path());
  std::vector<std::int64_t> sizes(rank);
  for (std::size_t at = magic.size(); at < header.size(); ++at)
    sizes[at / 4 - 1] = sizes[at / 4 - 1] * 256 + static_cast<unsigned char>(header[at]);
  return sizes;
}

std::string read_idx_items(Unpacker& file, std::int64_t count, std::int64_t bytes_each,
                           std::string_view what) {
  std::string items;
  if (!file.append(items, count * bytes_each)) {
    throw Error("{} is cut short: its header counts {} {}, and it holds {}", file.path(), count,
                what, std::ssize(items) / bytes_each);
  }
  // This also reaches the checksum of a gzipped file.
  if (std::string rest; file.append(rest, 1))
    throw Error("{} goes on after the {} {} that its header counts", file.path(), count, what);
  return items;
}

void check_table_size(const fs::path& path, std::uint64_t bytes) {
  if (bytes <= kMostTableBytes) return;
  throw Error("{} takes the images past the limit of {} GiB", path.string(),
              kMostTableBytes >> 30U);
}

}  // namespace

void PixelTable::get(std::int64_t index, Sample& sample) const {
  const auto source = std::ranges::upper_bound(sources, index, {}, &Source::end);
  const std::int64_t first = source == sources.begin() ? 0 : std::prev(source)->end;
  sample.name = fmt::format("{}: image {}", source->path, index - first + 1);
  sample.bytes.assign(pixels, index * planes.bytes(), planes.bytes());
  sample.label = labels[index];
}

PixelTable read_idx(const fs::path& images, const fs::path& labels) {
  constexpr std::int64_t kLongestSide = 4096;
  Unpacker image_file(images);
  Unpacker label_file(labels);
  const std::vector<std::int64_t> sizes = read_idx_sizes(image_file, 3, "images");
  const std::int64_t count = sizes[0];
  if (count == 0) throw Error("{} holds no images", images.string());
  if (std::min(sizes[1], sizes[2]) == 0 || std::max(sizes[1], sizes[2]) > kLongestSide) {
    throw Error("{} has images of {}x{} pixels, and a side must have from 1 to {}", images.string(),
                sizes[1], sizes[2], kLongestSide);
  }
  const Planes planes{static_cast<int>(sizes[1]), static_cast<int>(sizes[2]), 1};
  if (std::cmp_greater(count * planes.bytes(), kMostTableBytes)) {
    throw Error("{} counts {} images of {}x{} pixels, which are more than the limit of {} GiB",
                images.string(), count, planes.height, planes.width, kMostTableBytes >> 30U);
  }
  if (const std::int64_t labelled = read_idx_sizes(label_file, 1, "labels")[0]; labelled != count) {
    throw Error("{} counts {} images, but {} counts {} labels", images.string(), count,
                labels.string(), labelled);
  }
  const std::string classes = read_idx_items(label_file, count, 1, "labels");
  return {.format = "idx",
          .layout = "IDX files",
          .files = 2,
          .planes = planes,
          .pixels = read_idx_items(image_file, count, planes.bytes(), "images"),
          .labels = {classes.begin(), classes.end()},
          .sources = {{labels.string(), count}}};
}

PixelTable read_cifar(const std::vector<fs::path>& files, int classes) {
  PixelTable table{.format = "cifar",
                   .layout = fmt::format("the binary version of CIFAR-{}", classes),
                   .files = std::ssize(files),
                   .planes = {32, 32, 3}};
  const std::size_t label_bytes = classes == 100 ? 2 : 1;  // the coarse label comes first
  const std::size_t record_bytes = label_bytes + table.planes.bytes();
  std::uint64_t stored = 0;
  for (const fs::path& path : files) {
    Unpacker file(path);
    check_table_size(path, stored += fs::file_size(path));
    std::int64_t count = 0;
    std::string record;
    for (; file.append(record, record_bytes); record.clear()) {
      const auto label = static_cast<std::uint8_t>(record[label_bytes - 1]);
      if (++count; label >= classes) {
        throw Error("{} is not a binary file of CIFAR-{}: image {} has the label {}", path.string(),
                    classes, count, label);
      }
      table.labels.push_back(label);
      check_table_size(path, table.pixels.append(record, label_bytes).size());
    }
    if (!record.empty()) {
      throw Error("{} is cut short, or is no binary file of CIFAR-{}: image {} has {} of {} bytes",
                  path.string(), classes, count + 1, record.size(), record_bytes);
    }
    if (count == 0) throw Error("{} holds no images", path.string());
    table.sources.push_back({path.string(), std::ssize(table.labels)});
  }
  return table;
}

PixelTable read_pickled_cifar(const std::vector<fs::path>& files, int classes) {
  PixelTable table{.format = "cifar",
                   .layout = fmt::format("the Python version of CIFAR-{}", classes),
                   .files = std::ssize(files),
                   .planes = {32, 32, 3}};
  for (const fs::path& path : files) {
    check_table_size(path, table.pixels.size() + fs::file_size(path));
    const std::string pickle = read_file(path);
    try {
      unpickle_cifar(pickle, classes, table.pixels, table.labels);
    } catch (const Error& error) {
      throw Error("{} is not a Python file of CIFAR-{}: {}", path.string(), classes, error.what());
    }
    table.sources.push_back({path.string(), std::ssize(table.labels)});
  }
  return table;
}

}  // namespace cnnbench::input
