#include <gmock/gmock.h>

#include <set>

#include "base/random.hpp"
#include "engine/data/cifar_pickle.hpp"
#include "engine/data/gzipped.hpp"
#include "engine/data/pipeline.hpp"
#include "system/fake_root.hpp"

namespace cnnbench::input {
namespace {

using ::testing::AllOf;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr auto kImages = "train-images-idx3-ubyte";
constexpr auto kLabels = "train-labels-idx1-ubyte";

std::string idx_file(const std::vector<std::uint32_t>& sizes, const std::string& items) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (const unsigned shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes + items;
}

std::string noise_of(std::size_t size, Random& random) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(static_cast<int>(random.between(0, 256)));
  return bytes;
}

/// The pixels of each label, from one pass.
std::multimap<std::int64_t, std::string> contents_of(const Dataset& dataset) {
  std::multimap<std::int64_t, std::string> contents;
  SampleStream stream(dataset, 0, 1, true);
  for (Sample sample; stream.next(sample);) contents.emplace(sample.label, sample.bytes);
  return contents;
}

/// Empty if both splits can be read.
std::string fault_of(const std::map<std::string, std::string>& files) {
  const FakeRoot root;
  for (const auto& [name, bytes] : files) {
    fs::create_directories((root.path() / name).parent_path());
    append_to_file(root.path() / name, bytes);
  }
  try {
    Dataset(root.path(), 0).validation();
    return "";
  } catch (const Error& error) {
    return replace_all(error.what(), root.path().string() + "/", "");
  }
}

std::map<std::string, std::string> small_mnist() {
  return {{kImages, idx_file({2, 2, 3}, "abcdefghijkl")},
          {kLabels, idx_file({2}, "\1\2")},
          {"t10k-images-idx3-ubyte", idx_file({1, 2, 3}, "mnopqr")},
          {"t10k-labels-idx1-ubyte", idx_file({1}, "\3")}};
}

TEST(Pixels, ComeBackFromIdxFilesOfAnyShape) {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const auto up_to = [&](int most) { return static_cast<unsigned>(random.between(1, most + 1)); };
    const std::vector sizes{up_to(256), up_to(300), up_to(4)};
    std::multimap<std::int64_t, std::string> expected;
    std::string pixels;
    std::string labels;
    for (unsigned label = 0; label < sizes[0]; ++label) {
      pixels += expected.emplace(label, noise_of(std::size_t{sizes[1]} * sizes[2], random))->second;
      labels += static_cast<char>(label);
    }
    const FakeRoot root;
    const std::string images = idx_file(sizes, pixels);
    root.put(kImages, trial % 2 == 0 ? images : gzipped(images));
    root.put(kLabels, idx_file({sizes[0]}, labels));
    const Dataset dataset(root.path(), trial);
    ASSERT_EQ(dataset.planes(),
              (Planes{static_cast<int>(sizes[1]), static_cast<int>(sizes[2]), 1}));
    ASSERT_EQ(contents_of(dataset), expected);
  }
}

TEST(Pixels, AreFoundAsDebianTorchvisionAndKaggleStoreThem) {
  for (const std::string pattern :
       {"{0}-{1}-{2}.gz", "FashionMNIST/raw/{0}-{1}-{2} FashionMNIST/raw/{0}-{1}-{2}.gz",
        "{0}-{1}.{2}", "{0}-{1}-{2}/{0}-{1}.{2}", "{0}-{1}.{2} {0}-{1}-{2}/{0}-{1}-{2}",
        "gzip/emnist-digits-{0}-{1}-{2}.gz"}) {
    const FakeRoot root;
    fs::path images;
    for (const auto& [name, bytes] : small_mnist()) {
      const std::vector<std::string> words = split(name, '-');
      const std::string own = pattern.starts_with("gzip") && words[0] == "t10k" ? "test" : words[0];
      for (const std::string& path :
           split(fmt::format(fmt::runtime(pattern), own, words[1], words[2] + "-ubyte"), ' ')) {
        root.put(path, path.ends_with(".gz") ? gzipped(bytes) : bytes);
        if (name == kImages) images = root.path() / path;
      }
    }
    for (const fs::path& path : {root.path(), images}) {
      const Dataset dataset(path, 0);
      using Contents = decltype(contents_of(dataset));
      EXPECT_EQ(contents_of(dataset), (Contents{{1, "abcdef"}, {2, "ghijkl"}})) << path;
      EXPECT_EQ(contents_of(dataset.validation()), (Contents{{3, "mnopqr"}})) << path;
    }
  }
}

TEST(Pixels, ComeBackFromCifarFiles) {
  Random random(2);
  const std::array images{noise_of(3072, random), noise_of(3072, random), noise_of(3072, random)};
  const FakeRoot root;
  root.put("10/cifar-10-batches-bin/data_batch_1.bin", "\1" + images[0]);
  root.put("10/cifar-10-batches-bin/data_batch_2.bin", "\2" + images[1]);
  root.put("10/cifar-10-batches-bin/test_batch.bin", "\3" + images[2]);
  root.put("100/train.bin", "\7\1" + images[0] + "\7\2" + images[1]);
  root.put("100/test.bin", "\7\3" + images[2]);
  for (const char* name : {"10", "100"}) {
    const Dataset dataset(root.path() / name, 0);
    using Contents = decltype(contents_of(dataset));
    EXPECT_EQ(contents_of(dataset), (Contents{{1, images[0]}, {2, images[1]}}));
    EXPECT_EQ(contents_of(dataset.validation()), (Contents{{3, images[2]}}));
    EXPECT_EQ(dataset.format_name(), "cifar");
  }
}

TEST(Pixels, ComeBackFromAPickleUnlessItIsDamaged) {
  using namespace std::string_literals;
  Random random(5);
  const std::string images = noise_of(std::size_t{2} * 3072, random);
  const std::string head =
      "\x80\x02}(U\x06labels](K\x09K\x00"s + "eU\4data(K\x02M\x00\x0C\x86\x89T\x00\x18\x00\x00"s;
  const auto unpickle = [&](const std::string& start) {
    std::pair<std::string, std::vector<std::uint8_t>> found;
    unpickle_cifar(start + images + "tu.", 10, found.first, found.second);
    return found;
  };
  EXPECT_EQ(unpickle(head), std::pair(images, std::vector<std::uint8_t>{9, 0}));
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string damaged = head;
    damaged[static_cast<int>(random.between(0, static_cast<double>(head.size())))] =
        noise_of(1, random)[0];
    try {
      const auto [pixels, labels] = unpickle(damaged);
      ASSERT_EQ(pixels.size(), 3072 * labels.size());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 400);
}

TEST(Pixels, OfBothVersionsOfCifarAreOneDataSet) {
  const FakeRoot root;
  root.put("cifar-10-batches-bin/data_batch_1.bin", std::string(3073, '\1'));
  root.put("cifar-10-batches-py/data_batch_1", "");
  EXPECT_EQ(Dataset(root.path(), 0).contents().layout, "the binary version of CIFAR-10");
}

TEST(Pixels, NameTheFileThatIsWrong) {
  const auto with = [](const std::string& name, const std::string& bytes) {
    auto files = small_mnist();
    files[name] = bytes;
    return fault_of(files);
  };
  EXPECT_EQ(fault_of(small_mnist()), "");
  EXPECT_EQ(with(kImages, idx_file({2, 2, 3}, "abcdefghijk")),
            "train-images-idx3-ubyte is cut short: its header counts 2 images, and it holds 1");
  EXPECT_EQ(with(kLabels, idx_file({3}, "\1\2\3")),
            "train-images-idx3-ubyte counts 2 images, but train-labels-idx1-ubyte counts 3 labels");
  EXPECT_THAT(with(kImages, idx_file({2}, "\1\2")), HasSubstr("it starts with 00 00 08 01"));
  EXPECT_THAT(with(kImages, idx_file({~0U, 4096, 4096}, "")), HasSubstr("the limit of 4 GiB"));
  EXPECT_THAT(with(kImages, idx_file({2, ~0U, ~0U}, "")), HasSubstr("from 1 to 4096"));
  EXPECT_THAT(with(kImages, idx_file({0, 2, 3}, "")), HasSubstr("holds no images"));
  EXPECT_THAT(with("t10k-images-idx3-ubyte", idx_file({1, 3, 2}, "mnopqr")),
              HasSubstr("3x2 pixels, and those of the training split 2x3"));
  EXPECT_THAT(with("train.bin", ""), HasSubstr("several data sets"));
  EXPECT_THAT(fault_of({{kImages, ""}}), HasSubstr("train-labels-idx1-ubyte is missing"));
  EXPECT_THAT(fault_of({{"data_batch_1.bin", std::string(3073 + 9, '\1')}}),
              AllOf(HasSubstr("data_batch_1.bin is cut short"), HasSubstr("image 2 has 9 of")));
  EXPECT_EQ(fault_of({{"data_batch_1.bin", std::string(3073, '\12')}}),
            "data_batch_1.bin is not a binary file of CIFAR-10: image 1 has the label 10");
  EXPECT_THAT(fault_of({{"train.bin", std::string(3074, '\1')}}), HasSubstr("test.bin is missing"));
}

TEST(Pixels, RefuseRandomDamage) {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    auto files = small_mnist();
    auto& [name, bytes] = *std::next(files.begin(), trial % 4);
    const bool packed = trial % 8 >= 4;
    if (packed) bytes = gzipped(bytes);
    // gzip has ten bytes that no checksum covers, and zlib does not miss its last eight.
    const auto size = static_cast<double>(bytes.size());
    const auto at =
        static_cast<std::size_t>(packed ? random.between(10, size - 8) : random.between(0, size));
    if (trial % 3 == 0) bytes.erase(at, 1);
    if (trial % 3 == 1) bytes.insert(at, 1, '\x7F');
    if (trial % 3 == 2) bytes.resize(at);
    ASSERT_THAT(fault_of(files), HasSubstr(name)) << "trial " << trial;
  }
}

TEST(Pixels, AreShuffledAnewInEachPass) {
  const FakeRoot root;
  std::string labels;
  for (char label = 0; label < 100; ++label) labels += label;
  root.put(kImages, idx_file({100, 1, 1}, labels));
  root.put(kLabels, idx_file({100}, labels));
  const Dataset dataset(root.path(), 0);
  SampleStream stream(dataset, 0, 1);
  std::set<std::string> orders{labels};
  for (int pass = 0; pass < 3; ++pass) {
    std::string order;
    for (Sample sample; order.size() < 100 && stream.next(sample);) order += sample.bytes;
    EXPECT_TRUE(std::ranges::is_permutation(order, labels));
    EXPECT_TRUE(orders.insert(order).second);
  }
}

std::vector<float> first_input(const FakeRoot& root, Shape image) {
  const Dataset dataset(root.path(), 0);
  Pipeline pipeline(dataset,
                    {.image = image, .classes = 2, .batch_size = 1, .cpus = {0}, .pinned = false});
  const std::span<const float> values = pipeline.take().images;
  return {values.begin(), values.end()};
}

std::vector<float> normalised(const std::vector<float>& bytes, std::size_t channels) {
  constexpr std::array kMean{0.485F, 0.456F, 0.406F};
  constexpr std::array kDeviation{0.229F, 0.224F, 0.225F};
  std::vector<float> values(bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i)
    values[i] = (bytes[i] / 255 - kMean[i % channels]) / kDeviation[i % channels];
  return values;
}

TEST(Pixels, ReachTheNetworkWholeAndUnflipped) {
  const FakeRoot grey;
  grey.put(kImages, idx_file({1, 1, 2}, "\x10\xF0"));
  grey.put(kLabels, idx_file({1}, "\1"));
  EXPECT_THAT(first_input(grey, {1, 2, 3}),
              Pointwise(FloatNear(1e-5), normalised({16, 16, 16, 240, 240, 240}, 3)));
  EXPECT_THAT(first_input(grey, {1, 4, 1}),
              Pointwise(FloatNear(1e-5), normalised({16, 72, 184, 240}, 1)));

  Random random(4);
  const std::string planes = noise_of(3072, random);
  std::vector<float> interleaved(3072);
  for (int i = 0; i < 3072; ++i)
    interleaved[i] = static_cast<unsigned char>(planes[i % 3 * 1024 + i / 3]);
  const FakeRoot colour;
  colour.put("data_batch_1.bin", "\1" + planes);
  EXPECT_THAT(first_input(colour, {32, 32, 3}),
              Pointwise(FloatNear(1e-5), normalised(interleaved, 3)));
  EXPECT_THROW(first_input(colour, {32, 32, 1}), UnavailableError);
}

}  // namespace
}  // namespace cnnbench::input
