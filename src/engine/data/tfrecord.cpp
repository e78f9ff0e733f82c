#include "engine/data/tfrecord.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <utility>
#include <vector>

#include "engine/data/byte_reader.hpp"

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

std::string_view first_value(std::string_view example, std::string_view key, int list) {
  const auto first = [](std::string_view message, int number) {
    const auto found = fields(message, number);
    return found.empty() ? std::string_view() : found[0];
  };
  for (const std::string_view entry : fields(first(example, 1), 1)) {
    if (first(entry, 1) != key) continue;
    if (const auto value = first(first(first(entry, 2), list), 1); !value.empty()) return value;
  }
  throw Corrupt("it has no {}", key);
}

void read_example(std::string_view example, Sample& sample) {
  try {
    sample.bytes = first_value(example, kImageKey, kBytesList);
    const std::string_view label = first_value(example, kLabelKey, kIntegerList);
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

class TfRecordShard final : public Shard {
 public:
  explicit TfRecordShard(const fs::path& path) : path_(path), file_(path) {}

  bool next(Sample& sample, bool wanted) override {
    if (file_.left() == 0) return false;
    sample.name = fmt::format("{}: record {}", path_.string(), ++count_);
    file_.read(record_, 12);
    const std::string_view head = record_;
    const auto length = load<std::uint64_t>(head);
    if (masked_crc(head.substr(0, 8)) != load<std::uint32_t>(head.substr(8)) ||
        length > kMostSampleBytes) {
      file_.skip(file_.left());
      throw Corrupt("its length is damaged, so the rest of the shard is lost");
    }
    if (!wanted) {
      file_.skip(length + 4);
      return true;
    }
    file_.read(record_, length + 4);
    const std::string_view example(record_.data(), length);
    if (masked_crc(example) != load<std::uint32_t>(std::string_view(record_).substr(length)))
      throw Corrupt("its checksum is wrong");
    read_example(example, sample);
    return true;
  }

 private:
  fs::path path_;
  ByteReader file_;
  std::string record_;
  std::int64_t count_ = 0;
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
