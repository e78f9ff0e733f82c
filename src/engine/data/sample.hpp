#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/error.hpp"

namespace cnnbench::input {

/// Raw pixels: for each channel in turn, its rows of bytes.
struct Planes {
  int height = 0;
  int width = 0;
  int channels = 0;

  std::int64_t bytes() const { return std::int64_t{height} * width * channels; }
  bool operator==(const Planes&) const = default;
};

/// An image as it is stored.
struct Sample {
  std::string name;  ///< its file, and its place in there
  std::string bytes;
  std::int64_t label = 0;
};

/// What costs one image, or the rest of one shard.
class Unusable : public Error {
 public:
  using Error::Error;
};

class Corrupt : public Unusable {
 public:
  using Unusable::Unusable;
};

/// Nothing is damaged, but the image has no label, or a format that is not decoded.
class LeftOut : public Unusable {
 public:
  using Unusable::Unusable;
};

/// What is wrong with each file or sample, by its name.
using Faults = std::map<std::string, std::string>;

/// No image is this large, so a length beyond it is damage.
constexpr std::uint64_t kMostSampleBytes = std::uint64_t{1} << 28U;

/// The samples of one file, in turn.
class Shard {
 public:
  Shard() = default;
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  virtual ~Shard() = default;

  /// Returns false at the end. Without `wanted` it only moves on. After `Unusable`, whose sample is
  /// named, it may be called again.
  virtual bool next(Sample& sample, bool wanted) = 0;
};

}  // namespace cnnbench::input
