#pragma once

#include <memory>

#include "base/files.hpp"
#include "engine/data/sample.hpp"

// TFRecord shards of `tf.train.Example`s with an image and a label, plain or gzipped.
namespace cnnbench::input {

std::unique_ptr<Shard> open_tfrecord(const fs::path& path);

/// By its content. A file that cannot be read is not.
bool is_gzipped_tfrecord(const fs::path& path);

/// One record, with its framing.
std::string to_tfrecord(const Sample& sample);

std::uint32_t crc32c(std::string_view bytes);

}  // namespace cnnbench::input
