#include "engine/data/generator.hpp"

#include <fcntl.h>

#include <atomic>
#include <cmath>
#include <future>

#include "base/random.hpp"
#include "base/units.hpp"
#include "engine/data/picture.hpp"
#include "engine/data/tfrecord.hpp"
#include "engine/data/webdataset.hpp"

namespace cnnbench::input {
namespace {

/// Most of ImageNet is 500 pixels on its longer side, with a tail of small and of large images.
Picture blank_picture(Random& random) {
  const double kind = random.between(0, 1);
  const double longer = kind < 0.80   ? 500
                        : kind < 0.97 ? random.between(150, 640)
                                      : random.between(800, 1800);
  Picture picture{static_cast<int>(longer),
                  static_cast<int>(longer * (random.between(0, 1) < 0.6 ? 0.75 : 0.666))};
  if (random.between(0, 1) < 0.25) std::swap(picture.width, picture.height);
  picture.pixels.resize(std::size_t{4} * picture.width * picture.height);
  return picture;
}

/// Waves between the two colours of its class, under grain that costs as many bytes as a
/// photograph's detail.
void paint(Picture& picture, std::int64_t label, Random& random) {
  Random palette(label);
  std::array<std::array<float, 3>, 2> colours{};
  const double light = random.between(-20, 20);
  for (auto& colour : colours) {
    for (float& part : colour) part = static_cast<float>(palette.between(40, 215) + light);
  }
  const auto wave = [&](int size) {
    const double frequency = random.between(15, 50) / size;
    const double phase = random.between(0, 7);
    std::vector<float> values(size);
    for (int i = 0; i < size; ++i) values[i] = static_cast<float>(std::sin(phase + frequency * i));
    return values;
  };
  const std::vector<float> across = wave(picture.width);
  const std::vector<float> down = wave(picture.height);
  const auto grain = static_cast<float>(random.between(14, 62));
  const auto stream = static_cast<std::uint64_t>(random.between(0, 4e9));
  for (int y = 0; y < picture.height; ++y) {
    std::uint8_t* pixel = picture.row(y);
    for (int x = 0; x < picture.width; ++x, pixel += 4) {
      const float mix = 0.5F + 0.5F * across[x] * down[y];
      const float noise = grain * uniform(stream, std::int64_t{y} * picture.width + x);
      for (int c = 0; c < 3; ++c) {
        const float value = colours[0][c] + mix * (colours[1][c] - colours[0][c]) + noise;
        pixel[c] = static_cast<std::uint8_t>(std::clamp(value, 0.0F, 255.0F));
      }
    }
  }
}

/// Writes one shard, or as many loose files, and tells `on_bytes` of each image.
void write_part(const fs::path& folder, const Blueprint& blueprint, std::int64_t part,
                std::int64_t parts, const std::function<void(std::size_t)>& on_bytes) {
  constexpr int kNewFile = O_WRONLY | O_CREAT | O_EXCL;
  const Format format = blueprint.format;
  std::optional<File> shard;
  if (format == Format::kTfRecord)
    shard.emplace(folder / fmt::format("train-{:05}-of-{:05}", part, parts), kNewFile);
  if (format == Format::kWebDataset)
    shard.emplace(folder / fmt::format("train-{:06}.tar", part), kNewFile);
  for (std::int64_t index = blueprint.images * part / parts;
       index < blueprint.images * (part + 1) / parts; ++index) {
    Sample sample = generate_sample(blueprint, index);
    if (!shard) {
      const fs::path own = folder / "train" / fmt::format("n{:08}", sample.label);
      fs::create_directories(own);
      File(own / (sample.name + ".JPEG"), kNewFile).write(sample.bytes);
    } else if (format == Format::kTfRecord) {
      ++sample.label;  // after the background class
      shard->write(to_tfrecord(sample));
    } else {
      shard->write(to_tar_members(sample));
    }
    on_bytes(sample.bytes.size());
  }
  if (shard && format == Format::kWebDataset) shard->write(tar_ending());
}

}  // namespace

Sample generate_sample(const Blueprint& blueprint, std::int64_t index) {
  Random random(split_mix(blueprint.seed + 1ULL) + index);
  const std::int64_t label = index % blueprint.classes;
  Picture picture = blank_picture(random);
  paint(picture, label, random);
  return {fmt::format("n{:08}_{}", label, index), encode_jpeg(picture, 92), label};
}

double generate_dataset(const fs::path& folder, const Blueprint& blueprint, int threads,
                        const std::function<void()>& on_image) {
  constexpr std::int64_t kImagesInShard = 1252;  // which gives ImageNet its usual 1024
  const std::int64_t parts = divide_up(blueprint.images, kImagesInShard);
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  double total = 0;
  const auto count = [&](std::size_t bytes) {
    const std::lock_guard lock(mutex);
    total += static_cast<double>(bytes);
    on_image();
  };
  std::vector<std::future<void>> writers(threads);
  for (auto& writer : writers) {
    writer = std::async(std::launch::async, [&] {
      for (std::int64_t part = next++; part < parts; part = next++)
        write_part(folder, blueprint, part, parts, count);
    });
  }
  for (auto& writer : writers) writer.get();
  return total;
}

}  // namespace cnnbench::input
