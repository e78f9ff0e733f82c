#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/data/sample.hpp"

// Pictures in memory, and their compressed forms.
namespace cnnbench::input {

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

/// Red, green, blue and an unused byte for each pixel.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels{};
  Box box{};  ///< the part that was asked for

  std::uint8_t* row(int y) { return &pixels[std::size_t{4} * width * y]; }
  const std::uint8_t* row(int y) const { return &pixels[std::size_t{4} * width * y]; }
};

/// Given an image's width and height, the part of it that is wanted, in whole pixels.
using ChooseBox = std::function<Box(int, int)>;

/// By its first bytes, such as `JPEG` or `WebP`. Empty if they are those of no image.
std::string_view image_format(std::string_view bytes);

/// Decodes a JPEG or a PNG, whatever its name. Of a JPEG only the box is decoded, and at a
/// half, a quarter or an eighth of its size if that leaves `least` pixels. Throws `Unusable`.
void decode(std::string_view bytes, const ChooseBox& choose, Box least, Picture& picture);

/// The whole of an image of raw pixels. Grey goes into each colour.
void interleave(std::string_view bytes, const Planes& planes, Picture& picture);

std::string encode_jpeg(const Picture& picture, int quality);

}  // namespace cnnbench::input
