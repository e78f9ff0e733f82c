#include "engine/data/layouts.hpp"

#include <algorithm>
#include <array>

#include "engine/data/archives.hpp"
#include "engine/data/class_folders.hpp"
#include "engine/data/file_names.hpp"
#include "engine/data/label_list.hpp"

namespace cnnbench::input {
namespace {

fs::path plain_path(const fs::path& folder) {
  return fs::absolute(folder / ".").lexically_normal().parent_path();
}

/// Goes down to `train`, also where Kaggle's ImageNet has it, and through a folder's only folder.
fs::path training_folder(fs::path folder) {
  constexpr int kDeepest = 4;
  for (int depth = 0; depth < kDeepest; ++depth) {
    for (const char* below : {"train", "ILSVRC/Data/CLS-LOC/train", "Data/CLS-LOC/train"}) {
      if (!fs::is_directory(folder / below)) continue;
      // Some data sets have a class of that name.
      const bool is_class =
          plain_path(folder).filename() == "train" && holds_images(folder / below);
      return is_class ? folder : folder / below;
    }
    const std::vector<std::string> names = names_in(folder);
    const std::vector<std::string> folders = folders_among(folder, names);
    if (folders.size() != 1 || holds_images(folder / folders[0]) ||
        Archives(folder, names).has_archived_images())
      break;
    folder /= folders[0];
  }
  return folder;
}

/// Does nothing, and returns false, if no shard is of that split.
bool keep_only(Listing& shards, Split split) {
  const auto other = [&](const Part& shard) { return split_of(shard.name) != split; };
  if (std::ranges::all_of(shards.parts, other)) return false;
  std::erase_if(shards.parts, other);
  return true;
}

/// Held-out shards are read only if there are no others, which `find_validation` refuses.
Listing training_shards(Listing shards) {
  if (!keep_only(shards, Split::kTraining)) keep_only(shards, Split::kUnnamed);
  return shards;
}

/// Where both are there, as while ImageNet is being unpacked, those with more classes.
Listing class_folders_or_tars(const fs::path& root, const std::vector<std::string>& names,
                              Archives& archives) {
  Listing tars = archives.class_tars();
  const std::vector<std::string> folders = folders_among(root, names);
  if (folders.size() >= tars.parts.size()) {
    Listing images = list_class_folders(root, names, archives.has_training_images());
    if (!images.parts.empty() || tars.parts.empty()) return images;
  }
  std::ranges::remove_copy_if(folders, std::back_inserter(tars.passed_over), is_held_out);
  return tars;
}

[[noreturn]] void refuse_as_empty(const fs::path& path, const Listing& found,
                                  const Archives& archives) {
  if (!found.left_out.empty() && (found.other_images > 0 || !archives.has_archived_images())) {
    const std::int64_t count = std::ssize(found.left_out) + found.more_left_out;
    throw UnavailableError("{} has no data: its {} left out, such as {}: {}", path.string(),
                           count == 1 ? "only image is" : fmt::format("{} images are all", count),
                           found.left_out.begin()->first, found.left_out.begin()->second);
  }
  if (const std::string why = archives.explain(); !why.empty())
    throw UnavailableError("{} has no data: {}", path.string(), why);
  throw UnavailableError(
      "{} has no data: no folder of JPEG files for each class, no TFRecord shards such as "
      "train-00000-of-01024, no .tar files, no train-images-idx3-ubyte, and no data_batch_1 or "
      "other file of CIFAR",
      path.string());
}

Listing validation_shards_in(const fs::path& folder, Layout layout) {
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names, [&](const std::string& name) {
    return split_of(name) == Split::kTraining ||
           name.ends_with(".tar") != (layout == Layout::kWebDataset);
  });
  const Archives archives(folder, names);
  Listing shards = archives.shards();
  return shards.parts.empty() ? archives.unreadable() : shards;
}

/// Tiny ImageNet has its list among the images, and Kaggle's ImageNet four folders above them.
std::optional<Listing> listed_images(const fs::path& folder, const Listing& training) {
  const fs::path images = fs::is_directory(folder / "images") ? folder / "images" : folder;
  if (!holds_images(images)) return std::nullopt;
  std::vector lists{folder / "val_annotations.txt"};
  for (fs::path above = folder; lists.size() <= 5; above = above.parent_path())
    lists.push_back(above / "LOC_val_solution.csv");
  for (const fs::path& list : lists) {
    if (fs::is_regular_file(list)) return list_by_labels(images, list, training.classes);
  }
  return std::nullopt;
}

Listing validation_classes_in(const fs::path& folder, const Listing& training) {
  if (auto listed = listed_images(folder, training)) return *std::move(listed);
  const std::vector<std::string> names = names_in(folder);
  Archives archives(folder, names);
  Listing split = class_folders_or_tars(folder, names, archives);
  if (split.parts.empty()) {
    throw UnavailableError(
        "{} has no folder of images for each class, and no val_annotations.txt or "
        "LOC_val_solution.csv, so it gives no labels",
        folder.string());
  }
  archives.note_unused(split);
  for (Part& part : split.parts) {
    const std::string& name = split.classes[part.label];
    const auto known = std::ranges::lower_bound(training.classes, name);
    if (known == training.classes.end() || *known != name) {
      throw UnavailableError("{} is not one of the classes in {}", (folder / name).string(),
                             training.root.string());
    }
    part.label = static_cast<int>(known - training.classes.begin());
  }
  split.classes = training.classes;
  return split;
}

Listing validation_in(const fs::path& folder, const Listing& training) {
  if (training.has_classes()) return validation_classes_in(folder, training);
  Listing shards = validation_shards_in(folder, training.layout);
  keep_only(shards, Split::kValidation);
  if (!shards.parts.empty()) return shards;
  throw UnavailableError("{} has no validation shards in the training split's format, {}",
                         folder.string(), format_name(training.layout));
}

}  // namespace

std::variant<Listing, PixelFiles> find_training(const fs::path& path) {
  const bool single = fs::is_regular_file(path);
  const fs::path root = single ? path.parent_path() : training_folder(path);
  const auto names = single ? std::vector{path.filename().string()} : names_in(root);
  Archives archives(root, names);
  Listing found = training_shards(archives.shards());
  if (found.parts.empty() || (is_held_out(found.parts[0].name) && archives.has_training_images())) {
    // Raw pixels may share a folder with other downloads, whose images lie deeper.
    const auto has_own = [&](const std::string& name) { return holds_images(root / name); };
    if (!archives.has_training_images() &&
        std::ranges::none_of(folders_among(root, names), has_own)) {
      if (auto pixels = PixelFiles::find(path)) return *std::move(pixels);
    }
    found = class_folders_or_tars(root, names, archives);
  }
  if (found.parts.empty()) {
    if (auto pixels = PixelFiles::find(path)) return *std::move(pixels);
    if (archives.has_archived_images() || !found.left_out.empty())
      refuse_as_empty(path, found, archives);
    found = training_shards(archives.unreadable());
    if (found.parts.empty()) refuse_as_empty(path, found, archives);
  }
  archives.note_unused(found);
  return found;
}

Listing find_validation(const Listing& training) {
  const fs::path root = plain_path(training.root);
  if (!training.has_classes()) {
    if (const std::string& first = training.parts[0].name; is_held_out(first)) {
      throw UnavailableError("{} has no training split: {} is held out by its name", root.string(),
                             first);
    }
    Listing beside = validation_shards_in(root, training.layout);
    if (keep_only(beside, Split::kValidation) || keep_only(beside, Split::kTest)) return beside;
  }
  const bool in_train = root.filename() == "train";
  const fs::path top = in_train ? root.parent_path() : root;
  // Without `train`, a folder among those of the classes is a class.
  for (const std::string_view name : kValidationFolders) {
    if ((in_train || training.layout != Layout::kClassFolders) && fs::is_directory(top / name))
      return validation_in(top / name, training);
  }
  if (const fs::path tar = top / "ILSVRC2012_img_val.tar";
      training.has_classes() && fs::exists(tar)) {
    throw UnavailableError(
        "{} has no validation split: {} holds no labels; unpack it into a folder `val`, and sort "
        "the images into a folder for each class or add Kaggle's LOC_val_solution.csv",
        top.string(), tar.filename().string());
  }
  throw UnavailableError(
      "{} has no validation split: {}no folder `val`, `validation`, `valid` or `test` beside {}",
      top.string(), training.has_classes() ? "" : "no shards named `validation-*` or `val-*`, and ",
      training.layout == Layout::kClassTars ? "the tars" : "a folder `train`");
}

std::string format_name(Layout layout) {
  constexpr std::array kNames{"folder", "class_tars", "tfrecord", "webdataset"};
  return kNames.at(static_cast<std::size_t>(layout));
}

}  // namespace cnnbench::input
