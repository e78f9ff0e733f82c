#include "engine/data/tfrecord.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <utility>
#include <vector>

#include "engine/data/byte_reader.hpp"
#include "engine/data/picture.hpp"
#include "engine/data/unpacker.hpp"

namespace cnnbench::input {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kImageKey = "image/encoded";
constexpr std::string_view kLabelKey = "image/class/label";
constexpr int kBytesList = 1;  // fields of a Feature
constexpr int kIntegerList = 3;

/// By hand, since a library for this one sum would have to be in every container that runs a
/// worker. Table `k` is for a byte that has `k` more after it.
constexpr auto kCrcTables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
      table[byte] = crc;
    }
  }
  return tables;
}();

std::uint32_t masked_crc(std::string_view bytes) {
  return std::rotr(crc32c(bytes), 15) + 0xA282EAD8U;
}

template <class T>
T load(std::string_view bytes) {
  T value{};
  std::copy_n(bytes.begin(), sizeof(T), reinterpret_cast<char*>(&value));
  return value;
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

/// The bytes of every field of a protocol buffer that has this number. A varint's are its own, so
/// that packed and plain lists read alike.
std::vector<std::string_view> fields(std::string_view message, int number) {
  std::vector<std::string_view> found;
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(number);) {
    if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view bytes = reader.get_view();
      found.emplace_back(bytes.data(), bytes.size());
    } else {
      const char* start = reader.data().data();
      reader.skip();
      found.emplace_back(start, reader.data().data());
    }
  }
  return found;
}

/// Empty if it has none of these keys.
std::string_view first_value(std::string_view example, std::initializer_list<std::string_view> keys,
                             int list) {
  const auto first = [](std::string_view message, int number) {
    const auto found = fields(message, number);
    return found.empty() ? std::string_view() : found[0];
  };
  const std::vector<std::string_view> entries = fields(first(example, 1), 1);
  for (const std::string_view key : keys) {
    for (const std::string_view entry : entries) {
      if (first(entry, 1) != key) continue;
      if (const auto value = first(first(first(entry, 2), list), 1); !value.empty()) return value;
    }
  }
  return {};
}

// TensorFlow Datasets writes `image` and `label`, and Kaggle's TPU sets `image` and `class`.
void read_example(std::string_view example, Sample& sample) {
  try {
    sample.bytes = first_value(example, {kImageKey}, kBytesList);
    if (sample.bytes.empty()) {
      sample.bytes = first_value(example, {"image"}, kBytesList);
      if (image_format(sample.bytes).empty())
        throw LeftOut("it has no {}, and no JPEG or PNG in `image`", kImageKey);
    }
    const std::string_view label =
        first_value(example, {kLabelKey, "label", "class"}, kIntegerList);
    if (label.empty()) throw LeftOut("it has no {}, `label` or `class`", kLabelKey);
    const char* start = label.data();
    sample.label =
        static_cast<std::int64_t>(protozero::decode_varint(&start, start + label.size()));
  } catch (const protozero::exception&) {
    throw Corrupt("it is not a tf.train.Example");
  }
}

std::string field(int number, std::string_view bytes) {
  std::string message;
  protozero::pbf_writer(message).add_bytes(number, bytes.data(), bytes.size());
  return message;
}

constexpr std::uint64_t kHeadBytes = 12;
constexpr std::string_view kGzipMagic = "\x1F\x8B";

bool is_record_head(std::string_view head) {
  return head.size() == kHeadBytes &&
         masked_crc(head.substr(0, 8)) == load<std::uint32_t>(head.substr(8));
}

/// Empty for a plain shard, whose first length may start with any bytes.
std::string compression_magic(const ByteReader& file) {
  std::string head;
  file.read_at(head, {0, std::min(kHeadBytes, file.left())});
  return is_record_head(head) ? "" : head.substr(0, 2);
}

class TfRecordShard final : public Shard {
 public:
  explicit TfRecordShard(const fs::path& path) : path_(path), file_(path) {
    const std::string magic = compression_magic(file_);
    if (magic == kGzipMagic) gzip_.emplace(path);
    if (magic == "\x78\x9C") throw LeftOut("it is compressed with ZLIB, and only GZIP is read");
  }

  bool next(Sample& sample, bool wanted) override {
    if (is_over_) return false;
    is_over_ = true;  // unless the next record can be found
    sample.name = fmt::format("{}: record {}", path_.string(), ++count_);
    if (!take(kHeadBytes, true)) {
      if (record_.empty()) return false;
      throw Corrupt("the file is cut short");
    }
    const auto length = load<std::uint64_t>(record_);
    if (!is_record_head(record_) || length > kMostSampleBytes)
      throw Corrupt("its length is damaged, so the rest of the shard is lost");
    if (!take(length + 4, wanted)) throw Corrupt("the file is cut short");
    is_over_ = false;
    if (!wanted) return true;
    const std::string_view example(record_.data(), length);
    if (masked_crc(example) != load<std::uint32_t>(std::string_view(record_).substr(length)))
      throw Corrupt("its checksum is wrong");
    read_example(example, sample);
    return true;
  }

 private:
  /// Into `record_`. Returns whether the file had all `count` bytes.
  bool take(std::uint64_t count, bool wanted) {
    if (!gzip_) {
      const std::uint64_t some = std::min(count, file_.left());
      wanted ? file_.read(record_, some) : file_.skip(some);
      return some == count;
    }
    record_.clear();
    try {
      return gzip_->append(record_, count);
    } catch (const Error&) {
      throw Corrupt("its gzip stream is damaged or cut short, so the rest of the shard is lost");
    }
  }

  fs::path path_;
  ByteReader file_;
  std::optional<Unpacker> gzip_;
  std::string record_;
  std::int64_t count_ = 0;
  bool is_over_ = false;
};

}  // namespace

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t word = load<std::uint64_t>(bytes) ^ std::exchange(crc, 0);
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) crc ^= kCrcTables[7 - i][(word >> (8 * i)) & 0xFFU];
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8U) ^ kCrcTables[0][(crc ^ byte) & 0xFFU];
  return ~crc;
}

std::unique_ptr<Shard> open_tfrecord(const fs::path& path) {
  return std::make_unique<TfRecordShard>(path);
}

bool is_gzipped_tfrecord(const fs::path& path) {
  try {
    return compression_magic(ByteReader(path)) == kGzipMagic;
  } catch (const Corrupt&) {
    return false;
  }
}

std::string to_tfrecord(const Sample& sample) {
  const auto feature = [](std::string_view key, int list, const std::string& value) {
    return field(1, field(1, key) + field(2, field(list, field(1, value))));
  };
  std::string label;
  protozero::add_varint_to_buffer(&label, sample.label);
  const std::string example = field(
      1, feature(kImageKey, kBytesList, sample.bytes) + feature(kLabelKey, kIntegerList, label));
  const std::string length = bytes_of<std::uint64_t>(example.size());
  return length + bytes_of(masked_crc(length)) + example + bytes_of(masked_crc(example));
}

}  // namespace cnnbench::input
