#include "engine/data/picture.hpp"

#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <memory>
// libjpeg's header needs those of C before it, and its list of errors after.
#include <jpeglib.h>
// Keeps the formatter from moving it up.
#include <jerror.h>
#include <png.h>

#include <array>

namespace cnnbench::input {
namespace {

void check_size(double width, double height) {
  constexpr double kMostPixels = 1e8;
  if (width * height > kMostPixels) throw LeftOut("{}x{} pixels are too many", width, height);
}

/// libjpeg reports a failure by not returning, and no exception may pass through C.
class JpegErrors : public jpeg_error_mgr {
 public:
  // NOLINTNEXTLINE(custom-redundant-constructor-init): this zeroes the C struct.
  JpegErrors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = leave;
    emit_message = [](j_common_ptr state, int level) {
      const int code = state->err->msg_code;
      // After these warnings libjpeg makes pixels up.
      if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                        code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        leave(state);
    };
  }

  /// `calls` must hold nothing that has a destructor.
  void guard(const auto& calls) {
    if (setjmp(return_point_) != 0) throw Corrupt("{}", message_.data());
    calls();
  }

 private:
  [[noreturn]] static void leave(j_common_ptr state) {
    auto* self = static_cast<JpegErrors*>(state->err);
    self->format_message(state, self->message_.data());
    std::longjmp(self->return_point_, 1);
  }

  std::jmp_buf return_point_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

/// Adobe's programs, which alone mark their files so, store the inks inverted.
void inks_to_colours(Picture& picture, bool inverted) {
  const auto light = [&](int ink) { return inverted ? ink : 255 - ink; };
  for (std::size_t at = 0; at < picture.pixels.size(); at += 4) {
    std::uint8_t* pixel = &picture.pixels[at];
    for (int c = 0; c < 3; ++c) pixel[c] = (light(pixel[c]) * light(pixel[3]) + 127) / 255;
  }
}

void decode_jpeg(std::string_view bytes, const ChooseBox& choose, Box least, Picture& picture) {
  JpegErrors errors;
  jpeg_decompress_struct jpeg{};
  jpeg.err = &errors;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(
      &jpeg, jpeg_destroy_decompress);
  errors.guard([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&jpeg, TRUE);
  });
  // A crop may end before the damage, and whether a file loads should not be left to chance.
  if (bytes.substr(bytes.size() - jpeg.src->bytes_in_buffer).rfind("\xFF\xD9") == std::string::npos)
    throw Corrupt("the file is cut short");
  check_size(jpeg.image_width, jpeg.image_height);
  Box box = choose(static_cast<int>(jpeg.image_width), static_cast<int>(jpeg.image_height));
  for (jpeg.scale_denom = 1;
       jpeg.scale_denom < 8 && box.width >= 2 * least.width && box.height >= 2 * least.height;
       jpeg.scale_denom *= 2)
    box = {box.left / 2, box.top / 2, box.width / 2, box.height / 2};
  const bool inks = jpeg.num_components == 4;
  jpeg.out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBX;
  const auto top = static_cast<JDIMENSION>(box.top);
  // Colours are upsampled from a pixel's neighbours, so the crop has a margin.
  auto left = static_cast<JDIMENSION>(std::max(0.0, box.left - 1));
  errors.guard([&] {
    jpeg_start_decompress(&jpeg);
    JDIMENSION width =
        std::min<JDIMENSION>(std::ceil(box.left + box.width) + 1, jpeg.output_width) - left;
    jpeg_crop_scanline(&jpeg, &left, &width);
    jpeg_skip_scanlines(&jpeg, top);
  });
  picture.width = static_cast<int>(jpeg.output_width);
  picture.height = static_cast<int>(std::ceil(box.top + box.height) - top);
  picture.pixels.resize(std::size_t{4} * picture.width * picture.height);
  picture.box = {box.left - left, box.top - top, box.width, box.height};
  errors.guard([&] {
    for (int y = 0; y < picture.height; ++y) {
      JSAMPROW row = picture.row(y);
      jpeg_read_scanlines(&jpeg, &row, 1);
    }
  });
  if (inks) inks_to_colours(picture, jpeg.saw_Adobe_marker != 0);
}

void decode_png(std::string_view bytes, const ChooseBox& choose, Picture& picture) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_imagep)> owner(&png, png_image_free);
  const auto check = [&](int worked) {
    if (worked == 0) throw Corrupt("{}", static_cast<const char*>(png.message));
  };
  check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
  check_size(png.width, png.height);
  png.format = PNG_FORMAT_RGBA;
  picture.width = static_cast<int>(png.width);
  picture.height = static_cast<int>(png.height);
  picture.pixels.resize(std::size_t{4} * picture.width * picture.height);
  check(png_image_finish_read(&png, nullptr, picture.pixels.data(), 0, nullptr));
  picture.box = choose(picture.width, picture.height);
}

}  // namespace

std::string_view image_format(std::string_view bytes) {
  using namespace std::string_view_literals;
  const auto has = [&](std::size_t at, std::string_view mark) {
    return bytes.substr(std::min(at, bytes.size())).starts_with(mark);
  };
  if (has(0, "\xFF\xD8")) return "JPEG";
  if (has(0, "\x89PNG")) return "PNG";
  if (has(0, "RIFF") && has(8, "WEBP")) return "WebP";
  if (has(0, "BM") && has(15, "\0\0\0"sv)) return "BMP";
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv)) return "TIFF";
  if (has(0, "GIF8")) return "GIF";
  if (has(4, "ftyp")) return "AVIF or HEIC";
  if (has(4, "jP  ")) return "JPEG 2000";
  if (has(4, "JXL ") || has(0, "\xFF\x0A")) return "JPEG XL";
  if (has(0, "P") && (has(2, "\n") || has(2, "\r") || has(2, " ")) && bytes[1] >= '1' &&
      bytes[1] <= '6')
    return "Netpbm";
  return "";
}

void decode(std::string_view bytes, const ChooseBox& choose, Box least, Picture& picture) {
  const std::string_view format = image_format(bytes);
  if (format == "JPEG") return decode_jpeg(bytes, choose, least, picture);
  if (format == "PNG") return decode_png(bytes, choose, picture);
  if (format.empty()) throw Corrupt("it is neither a JPEG nor a PNG");
  throw LeftOut("its format is {}, and only JPEG and PNG are decoded", format);
}

void interleave(std::string_view bytes, const Planes& planes, Picture& picture) {
  const std::size_t pixels = std::size_t{1} * planes.width * planes.height;
  picture.width = planes.width;
  picture.height = planes.height;
  picture.box = {0, 0, 1.0 * planes.width, 1.0 * planes.height};
  picture.pixels.resize(4 * pixels);
  for (std::size_t colour = 0; colour < 3; ++colour) {
    const char* __restrict from = &bytes[colour % planes.channels * pixels];
    std::uint8_t* __restrict to = &picture.pixels[colour];
    for (std::size_t at = 0; at < pixels; ++at) to[4 * at] = from[at];
  }
}

std::string encode_jpeg(const Picture& picture, int quality) {
  JpegErrors errors;
  jpeg_compress_struct jpeg{};
  jpeg.err = &errors;
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> owner(
      &jpeg, jpeg_destroy_compress);
  // More than any JPEG of it needs, so libjpeg never takes a buffer of its own.
  std::string bytes(std::size_t{6} * (picture.width + 16) * (picture.height + 16) + 2048, '\0');
  auto* start = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned long size = bytes.size();
  errors.guard([&] {
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &start, &size);
    jpeg.image_width = picture.width;
    jpeg.image_height = picture.height;
    jpeg.input_components = 4;
    jpeg.in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, quality, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < picture.height; ++y) {
      auto* row = const_cast<JSAMPROW>(picture.row(y));
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
  bytes.resize(size);
  return bytes;
}

}  // namespace cnnbench::input
