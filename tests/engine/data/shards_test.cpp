#include <gmock/gmock.h>

#include <bit>
#include <set>

#include "base/random.hpp"
#include "engine/data/dataset.hpp"
#include "engine/data/gzipped.hpp"
#include "engine/data/tfrecord.hpp"
#include "engine/data/webdataset.hpp"
#include "system/fake_root.hpp"

namespace cnnbench::input {
namespace {

using ::testing::ElementsAre;

std::string shard_of(Format format, int first, int count) {
  std::string bytes;
  for (int i = first; i < first + count; ++i) {
    const Sample sample{std::to_string(i), std::string(100 + i, 'x'), i};
    bytes += format == Format::kTfRecord ? to_tfrecord(sample) : to_tar_members(sample);
  }
  return bytes;
}

std::string name_of_shard(Format format, int number) {
  return fmt::format("train-{}.{}", number, format == Format::kTfRecord ? "tfrecord" : "tar");
}

/// The labels of one pass through a shard, with -1 for each fault.
std::vector<std::int64_t> read_through(Format format, const std::string& bytes) {
  const TemporaryFolder folder;
  append_to_file(folder.path() / name_of_shard(format, 0), bytes);
  std::string name;
  const auto shard = Dataset(folder.path(), 0).open(0, 1, name);
  std::vector<std::int64_t> labels;
  for (Sample sample; labels.size() < 100;) {
    try {
      if (!shard->next(sample, true)) break;
      labels.push_back(sample.label);
    } catch (const Unusable&) {
      labels.push_back(-1);
    }
  }
  return labels;
}

TEST(Shards, UseTheCastagnoliChecksum) { EXPECT_EQ(crc32c("123456789"), 0xE3069283U); }

TEST(Shards, TakeLabelsPackedOrPlainFromExamples) {
  const auto field = [](char number, const std::string& bytes) {
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} + bytes;
  };
  const auto with_checksum = [](const std::string& bytes) {
    const std::uint32_t masked = std::rotr(crc32c(bytes), 15) + 0xA282EAD8U;
    return bytes + std::string(reinterpret_cast<const char*>(&masked), 4);
  };
  std::string records;
  // Packed, plain, absent, and cut within the number.
  for (const std::string labels :
       {"\x0A\x03\xE8\x07\x01", "\x08\xE7\x07\x08\x01", "", "\x08\xE8"}) {
    const std::string example =
        field(1, field(1, field(1, "image/class/label") + field(2, field(3, labels))) +
                     field(1, field(1, "image/encoded") + field(2, field(1, field(1, "x")))));
    records += with_checksum(static_cast<char>(example.size()) + std::string(7, '\0')) +
               with_checksum(example);
  }
  EXPECT_THAT(read_through(Format::kTfRecord, records), ElementsAre(1000, 999, -1, -1));
}

TEST(Shards, AreDealtOutSoThatAPassHasEachImageOnce) {
  for (const Format format : {Format::kFolder, Format::kTfRecord, Format::kWebDataset}) {
    const FakeRoot root;
    for (int i = 0; i < 48; ++i) {
      if (format == Format::kFolder)
        root.put(fmt::format("{:02}/a.JPEG", i), std::string(100 + i, 'x'));
      if (format != Format::kFolder && i % 12 == 0)
        root.put(name_of_shard(format, i), shard_of(format, i, 12));
    }
    const Dataset dataset(root.path(), 5);
    for (const int readers : {1, 2, 4, 8, 12, 48}) {
      std::map<std::int64_t, int> seen;
      for (int reader = 0; reader < readers; ++reader) {
        SampleStream stream(dataset, reader, readers);
        Sample sample;
        for (int count = 0; count < 3 * 48 / readers; ++count) {
          stream.next(sample);
          ASSERT_EQ(std::ssize(sample.bytes), 100 + sample.label);
          ++seen[sample.label];
        }
      }
      EXPECT_EQ(seen.size(), 48);
      EXPECT_THAT(seen, ::testing::Each(::testing::Pair(::testing::_, 3)))
          << name_of(format) << readers;
    }
  }
}

TEST(Shards, LoseOnlyWhatIsDamaged) {
  std::string records = shard_of(Format::kTfRecord, 0, 3);
  EXPECT_THAT(read_through(Format::kTfRecord, records.substr(0, records.size() - 9)),
              ElementsAre(0, 1, -1));
  records[records.size() / 2] ^= 1;
  EXPECT_THAT(read_through(Format::kTfRecord, records), ElementsAre(0, -1, 2));
  const std::string tar = shard_of(Format::kWebDataset, 0, 3);
  EXPECT_THAT(read_through(Format::kWebDataset, tar + tar_ending() + tar),
              ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(read_through(Format::kWebDataset, tar.substr(0, 4096 + 100)), ElementsAre(0, 1, -1));
  EXPECT_THAT(read_through(Format::kWebDataset, tar.substr(1024)), ElementsAre(-1, 1, 2));
}

TEST(Shards, ThatAreGzippedLoseOnlyWhatIsDamaged) {
  const std::string packed = gzipped(shard_of(Format::kTfRecord, 0, 4));
  EXPECT_THAT(read_through(Format::kTfRecord, packed), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(read_through(Format::kTfRecord, packed + packed.substr(0, 15)),
              ElementsAre(0, 1, 2, 3, -1));
  // gzip has ten bytes that no checksum covers.
  for (std::size_t at = 10; at < packed.size(); ++at) {
    std::string bytes = packed;
    bytes[at] = static_cast<char>(~bytes[at]);
    ASSERT_THAT(read_through(Format::kTfRecord, bytes), ::testing::Contains(-1)) << at;
  }
}

TEST(Shards, AreNotTakenForGzippedByTheirFirstLength) {
  Sample sample{"", std::string(0x8B1F, 'x'), 7};
  sample.bytes.resize(0x8B1F - (to_tfrecord(sample).size() - 16 - 0x8B1F));
  ASSERT_TRUE(to_tfrecord(sample).starts_with("\x1F\x8B"));
  EXPECT_THAT(read_through(Format::kTfRecord, to_tfrecord(sample)), ElementsAre(7));
}

TEST(Shards, ReportRandomDamageAndComeToAnEnd) {
  Random random(4);
  for (const Format format : {Format::kTfRecord, Format::kWebDataset}) {
    for (int trial = 0; trial < 300; ++trial) {
      std::string bytes = shard_of(format, 0, 4);
      const auto at =
          static_cast<std::size_t>(random.between(0, 1) * static_cast<double>(bytes.size()));
      trial % 2 == 0 ? bytes.erase(at, 1) : bytes.insert(at, 1, '\x7F');
      const auto labels = read_through(format, bytes);
      ASSERT_LE(labels.size(), 6);
      ASSERT_THAT(labels, ::testing::Contains(-1)) << name_of(format) << " at " << at;
    }
  }
}

}  // namespace
}  // namespace cnnbench::input
