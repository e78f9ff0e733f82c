#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
// libjpeg's header needs those of C before it.
#include <jpeglib.h>
#include <png.h>

#include "engine/data/sample.hpp"
#include "engine/data/transform.hpp"

namespace cnnbench::input {
namespace {

constexpr int kWidth = 203;
constexpr int kHeight = 150;

/// Smooth, so that compression barely changes it.
double scene(double x, double y, int channel) {
  return 128 + 100 * std::sin(x / 19 + channel) * std::cos(y / 23 - channel);
}

std::vector<std::uint8_t> pixels_of(int channels,
                                    const std::function<double(int, int, int)>& value) {
  std::vector<std::uint8_t> pixels;
  pixels.reserve(std::size_t{kWidth} * kHeight * channels);
  for (int at = 0; at < kWidth * kHeight * channels; ++at)
    pixels.push_back(
        std::lround(value(at / channels % kWidth, at / channels / kWidth, at % channels)));
  return pixels;
}

std::string jpeg_of(J_COLOR_SPACE stored, bool progressive = false) {
  const bool inks = stored == JCS_CMYK || stored == JCS_YCCK;
  const int channels = inks ? 4 : stored == JCS_GRAYSCALE ? 1 : 3;
  // Inverted inks, of which black takes 7%.
  auto pixels = pixels_of(channels, [&](int x, int y, int c) {
    return c == 3 ? 237 : scene(x, y, c) * (inks ? 255.0 / 237 : 1);
  });
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string bytes(1 << 20, '\0');
  auto* start = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned long size = bytes.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  std::tie(jpeg.image_width, jpeg.image_height, jpeg.input_components) =
      std::tuple(kWidth, kHeight, channels);
  jpeg.in_color_space = inks ? JCS_CMYK : channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_colorspace(&jpeg, stored);
  jpeg_set_quality(&jpeg, 98, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (std::size_t y = 0; y < kHeight; ++y) {
    JSAMPROW row = &pixels[y * kWidth * channels];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return bytes.substr(0, size);
}

std::string png_of(const std::function<double(int, int, int)>& value) {
  png_image png{};
  std::tie(png.version, png.width, png.height, png.format) =
      std::tuple(PNG_IMAGE_VERSION, kWidth, kHeight, PNG_FORMAT_RGB);
  std::string bytes(1 << 20, '\0');
  png_alloc_size_t size = bytes.size();
  png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels_of(3, value).data(), 0, nullptr);
  return bytes.substr(0, size);
}

/// Back in levels from 0 to 255.
std::vector<float> transformed(const std::string& bytes, Box box, int size, bool flip = false) {
  constexpr std::array kMean{0.485F, 0.456F, 0.406F};
  constexpr std::array kDeviation{0.229F, 0.224F, 0.225F};
  std::vector<float> values(std::size_t{3} * size * size);
  Transform(size, size)
      .apply(
          bytes,
          [&](int width, int height) { return box.width > 0 ? box : central_box(width, height); },
          flip, values);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = 255 * (values[i] * kDeviation.at(i % 3) + kMean.at(i % 3));
  return values;
}

TEST(Pictures, OfEveryKindGiveTheirBox) {
  const std::map<std::string, std::string> files{
      {"baseline", jpeg_of(JCS_YCbCr)},
      {"progressive", jpeg_of(JCS_YCbCr, true)},
      {"grey", jpeg_of(JCS_GRAYSCALE)},
      {"cmyk", jpeg_of(JCS_CMYK)},
      {"ycck", jpeg_of(JCS_YCCK)},
      {"png", png_of(scene)},
      {"with a tail", jpeg_of(JCS_YCbCr) + "some bytes after the end"}};
  Random random(1);
  for (const auto& [kind, bytes] : files) {
    for (const int size : {24, 37, 64, 160, 24, 37, 64, 160}) {
      const Box box = random_box(kWidth, kHeight, random);
      const bool flip = random.between(0, 1) < 0.5;
      const std::vector<float> got = transformed(bytes, box, size, flip);
      double error = 0;
      for (int at = 0; at < std::ssize(got); ++at) {
        const int column = flip ? size - 1 - at / 3 % size : at / 3 % size;
        const int row = at / 3 / size;
        error += std::abs(got[at] - scene(box.left + (column + 0.5) * box.width / size - 0.5,
                                          box.top + (row + 0.5) * box.height / size - 0.5,
                                          kind == "grey" ? 0 : at % 3));
      }
      // A shift of one pixel would give 2.
      EXPECT_LT(error / static_cast<double>(got.size()), size > 40 ? 1.2 : 2.5)
          << kind << " at " << size;
    }
  }
}

TEST(Pictures, ShrinkWithoutAliasing) {
  const std::string stripes = png_of([](int x, int /*y*/, int /*c*/) { return x % 2 * 200; });
  for (const float value : transformed(stripes, {0, 0, 150, 150}, 30)) ASSERT_NEAR(value, 100, 10);
}

TEST(Pictures, GetRandomBoxesWithinTheirBounds) {
  Random random(2);
  double area = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const auto width = static_cast<int>(std::pow(2, random.between(0, 10)));
    const auto height = static_cast<int>(std::pow(2, random.between(0, 10)));
    for (const Box box : {random_box(width, height, random), central_box(width, height)}) {
      ASSERT_TRUE(box.left >= 0 && box.top >= 0 && box.width >= 1 && box.height >= 1 &&
                  box.left + box.width <= width && box.top + box.height <= height)
          << width << "x" << height;
    }
    const Box usual = random_box(500, 375, random);
    area += usual.width * usual.height / (500 * 375) / 4000;
  }
  EXPECT_NEAR(area, 0.43, 0.02);  // as torchvision's RandomResizedCrop gives
}

TEST(Pictures, ThatAreDamagedLoadOrSaySo) {
  Random random(3);
  for (const std::string& whole : {jpeg_of(JCS_YCbCr), jpeg_of(JCS_YCbCr, true), png_of(scene)}) {
    for (const std::size_t size :
         {std::size_t{0}, std::size_t{3}, std::size_t{200}, whole.size() * 9 / 10})
      EXPECT_THROW(transformed(whole.substr(0, size), {0, 0, 8, 8}, 8), Corrupt) << size;
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
      std::string bytes = whole;
      for (int i = 0; i < 3; ++i)
        bytes[static_cast<int>(random.between(0, 800))] =
            static_cast<char>(random.between(-128, 128));
      try {
        for (const float value : transformed(bytes, {}, 16)) ASSERT_NEAR(value, 127.5, 128);
      } catch (const Corrupt&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 30);
  }
}

}  // namespace
}  // namespace cnnbench::input
