#include "engine/data/pixel_files.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engine/data/file_names.hpp"

namespace cnnbench::input {
namespace {

constexpr std::string_view kTrainingImages = "train-images-idx3-ubyte";

/// One spelling for all the names under which an IDX file goes round.
std::string idx_key(const fs::path& file) {
  std::string name = replace_all(to_lower(file.filename().string()), ".idx", "-idx");
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name;
}

/// By key. Kaggle puts each file in a folder of its name, and torchvision keeps the gzipped file
/// beside the plain one, which sorts first.
std::map<std::string, fs::path> idx_files_in(const fs::path& folder) {
  std::map<std::string, fs::path> files;
  for (const std::string& name : names_in(folder)) {
    const std::string key = idx_key(name);
    if (!key.ends_with("-ubyte")) continue;
    const fs::path path = folder / name;
    if (fs::is_regular_file(path)) files.emplace(key, path);
    if (!fs::is_directory(path)) continue;
    for (const std::string& inner : names_in(path)) {
      if (idx_key(inner) == key && fs::is_regular_file(path / inner))
        files.emplace(key, path / inner);
    }
  }
  return files;
}

std::vector<fs::path> subfolders_of(const std::vector<fs::path>& folders) {
  std::vector<fs::path> below;
  for (const fs::path& folder : folders) {
    for (const std::string& name : names_in(folder)) {
      if (fs::is_directory(folder / name)) below.push_back(folder / name);
    }
  }
  return below;
}

}  // namespace

std::vector<PixelFiles> PixelFiles::all_in(const fs::path& folder) {
  std::vector<PixelFiles> sets;
  for (const auto& [key, path] : idx_files_in(folder)) {
    if (key.ends_with(kTrainingImages)) sets.push_back({folder, {path}, 0});
  }
  for (const std::string ending : {".bin", ""}) {
    std::vector<fs::path> batches;
    for (const std::string& name : names_in(folder)) {
      if (name.starts_with("data_batch_") && fs::path(name).extension() == ending &&
          fs::is_regular_file(folder / name))
        batches.push_back(folder / name);
    }
    if (!batches.empty()) sets.push_back({folder, batches, 10});
  }
  if (fs::is_regular_file(folder / "train.bin"))
    sets.push_back({folder, {folder / "train.bin"}, 100});
  if (fs::is_regular_file(folder / "train") &&
      (fs::exists(folder / "meta") || fs::exists(folder / "test")))
    sets.push_back({folder, {folder / "train"}, 100});
  return sets;
}

std::optional<PixelFiles> PixelFiles::find(const fs::path& path) {
  if (fs::is_regular_file(path)) {
    fs::path folder = fs::absolute(path).parent_path();
    if (idx_key(folder) == idx_key(path)) folder = folder.parent_path();
    if (idx_key(path).ends_with(kTrainingImages)) return PixelFiles(folder, {path}, 0);
    for (const PixelFiles& set : all_in(folder)) {
      if (std::ranges::count(set.training_, fs::absolute(path)) > 0)
        return PixelFiles(folder, {path}, set.cifar_classes_);
    }
    return std::nullopt;
  }
  constexpr int kDeepest = 2;  // as in torchvision's FashionMNIST/raw
  std::vector<fs::path> folders{path};
  for (int depth = 0; depth <= kDeepest; ++depth) {
    if (depth > 0) folders = subfolders_of(folders);
    std::vector<PixelFiles> sets;
    for (const fs::path& folder : folders)
      std::ranges::move(all_in(folder), std::back_inserter(sets));
    // The two versions of CIFAR have the same images.
    if (sets.size() == 2 && sets[0].cifar_classes_ == sets[1].cifar_classes_ &&
        sets[0].is_pickled() != sets[1].is_pickled())
      return sets[sets[0].is_pickled() ? 1 : 0];
    if (sets.size() > 1) {
      throw UnavailableError("{} has several data sets, such as {} and {}; name one as `data`",
                             path.string(), sets[0].training_[0].string(),
                             sets[1].training_[0].string());
    }
    if (!sets.empty()) return sets[0];
  }
  return std::nullopt;
}

PixelTable PixelFiles::read_training() const {
  return cifar_classes_ > 0 ? read_cifar_split(training_) : read_idx_split({"train"});
}

PixelTable PixelFiles::read_validation() const {
  if (cifar_classes_ == 0) return read_idx_split({"t10k", "test"});
  fs::path file = folder_ / (cifar_classes_ == 10 ? "test_batch" : "test");
  file += training_[0].extension();
  if (!fs::is_regular_file(file)) {
    throw UnavailableError("{} has no validation split: {} is missing", folder_.string(),
                           file.filename().string());
  }
  return read_cifar_split({file});
}

PixelTable PixelFiles::read_cifar_split(const std::vector<fs::path>& files) const {
  return (is_pickled() ? read_pickled_cifar : read_cifar)(files, cifar_classes_);
}

/// Of the first of these words for a split that the folder has images of.
PixelTable PixelFiles::read_idx_split(const std::vector<std::string>& words) const {
  const std::string own = idx_key(training_[0]);
  const std::string prefix = own.substr(0, own.size() - kTrainingImages.size());  // as EMNIST has
  auto files = idx_files_in(folder_);
  files[own] = training_[0];
  for (const std::string& word : words) {
    const auto images = files.find(prefix + word + "-images-idx3-ubyte");
    if (images == files.end()) continue;
    const std::string labels = prefix + word + "-labels-idx1-ubyte";
    if (!files.contains(labels))
      throw UnavailableError("{} has no labels: {} is missing", images->second.string(), labels);
    return read_idx(images->second, files[labels]);
  }
  throw UnavailableError("{} has no validation split: {}{}-images-idx3-ubyte is missing",
                         folder_.string(), prefix, words[0]);
}

}  // namespace cnnbench::input
