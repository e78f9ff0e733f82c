#include <gmock/gmock.h>

#include <functional>
#include <set>
#include <span>

#include "base/text.hpp"
#include "engine/data/dataset.hpp"
#include "engine/data/tar.hpp"
#include "system/fake_root.hpp"

namespace cnnbench::input {
namespace {

/// An image's bytes start with its label.
std::string class_tar(int label, int images) {
  std::string tar;
  for (int image = 0; image < images; ++image)
    tar += tar_member(fmt::format("{}.JPEG", image), fmt::format("{} {}", label, image));
  return tar + tar_ending();
}

/// As in ImageNet's, the classes are in no order.
std::string tar_of_class_tars(int classes, const std::function<int(int)>& images) {
  std::string tar;
  for (int label = classes - 1; label >= 0; --label)
    tar += tar_member(fmt::format("n{:08}.tar", label), class_tar(label, images(label)));
  return tar + tar_ending();
}

std::vector<Sample> one_pass(const Dataset& dataset, int reader, int readers) {
  std::vector<Sample> samples;
  SampleStream stream(dataset, reader, readers, true);
  for (Sample sample; stream.next(sample);) samples.push_back(sample);
  return samples;
}

std::size_t classes_among(std::span<const Sample> samples) {
  std::set<std::int64_t> labels;
  for (const Sample& sample : samples) labels.insert(sample.label);
  return labels.size();
}

TEST(ClassTars, GiveEachReaderItsOwnImagesOfManyClasses) {
  const FakeRoot root;
  root.put("train.tar", tar_of_class_tars(130, [](int label) { return 12 + label % 2 * 12; }));
  const Dataset dataset(root.path(), 3);
  ASSERT_EQ(dataset.count_samples(), 130 * 18);
  for (const int readers : {1, 2, 4, 7, 24}) {
    std::multiset<std::string> met;
    for (int reader = 0; reader < readers; ++reader) {
      const std::vector<Sample> samples = one_pass(dataset, reader, readers);
      for (const Sample& sample : samples) {
        ASSERT_EQ(parse_integer(split(sample.bytes, ' ')[0]), sample.label);
        met.insert(sample.bytes);
      }
      for (std::size_t at = 0; at + 32 <= samples.size(); at += 32)
        ASSERT_GE(classes_among(std::span(samples).subspan(at, 32)), 14) << readers << " " << at;
    }
    EXPECT_EQ(met.size(), 130 * 18);
    EXPECT_EQ(std::set(met.begin(), met.end()).size(), met.size());
  }
}

TEST(ClassTars, AreListedWithoutReadingThem) {
  const auto bytes_read = [] {
    return parse_integer(split(split(system_text("/proc/self/io"), '\n')[0], ' ').back());
  };
  if (!fs::exists("/proc/self/io")) GTEST_SKIP() << "this kernel counts no reads";
  const FakeRoot root;
  root.put("ILSVRC2012_img_train.tar", tar_of_class_tars(1000, [](int) { return 10; }));
  const auto before = bytes_read();
  const Dataset dataset(root.path(), 0);
  EXPECT_LT(*bytes_read() - *before, 1100 * 512);  // a header for each class, and a few more
  EXPECT_EQ(dataset.part_count(), 1000);
}

TEST(ClassTars, LoseOnlyTheRestOfADamagedOne) {
  const FakeRoot root;
  root.put("n0.tar", class_tar(0, 3));
  root.put("n1.tar", class_tar(1, 3).substr(0, 1024 + 700));
  root.put("n2.tar", class_tar(2, 3));
  const Dataset dataset(root.path(), 0);
  std::multiset<std::int64_t> labels;
  SampleStream stream(dataset, 0, 1, true);
  for (Sample sample;;) {
    try {
      if (!stream.next(sample)) break;
      labels.insert(sample.label);
    } catch (const Corrupt&) {
      EXPECT_THAT(sample.name, ::testing::EndsWith("n1.tar: byte 1024"));
      labels.insert(-1);
    }
  }
  EXPECT_THAT(labels, ::testing::ElementsAre(-1, 0, 0, 0, 1, 2, 2, 2));
}

}  // namespace
}  // namespace cnnbench::input
