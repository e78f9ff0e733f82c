#include "engine/data/class_folders.hpp"

#include <algorithm>

#include "engine/data/file_names.hpp"

namespace cnnbench::input {
namespace {

/// Taking such a folder for a class, or for a part of one, would give wrong labels.
void refuse_a_split(const fs::path& root, const std::string& prefix,
                    const std::vector<std::string>& folders) {
  if (split_of(fs::absolute(root / ".").parent_path().filename().string()) == Split::kTraining)
    return;
  for (const std::string& name : folders) {
    if (split_of(name) != Split::kTraining) continue;
    const fs::path path = root / (prefix + name);
    if ((name == "train" || std::ranges::any_of(folders, is_held_out)) &&
        (!prefix.empty() || !holds_images(path))) {
      throw UnavailableError(
          "{} has no folder for each class, but {} looks like a training split; name that as "
          "`data`",
          root.string(), path.string());
    }
  }
}

void list_images(Listing& listing, const std::string& folder, int label) {
  constexpr int kDeepest = 16;
  if (std::ranges::count(folder, '/') >= kDeepest) {
    throw UnavailableError("{} lies more than {} folders deep; does a link go round in a circle?",
                           (listing.root / folder).string(), kDeepest);
  }
  const std::vector<std::string> names = names_in(listing.root / folder);
  const std::size_t before = listing.parts.size();
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (is_image_name(name)) listing.parts.push_back({path, label});
    if (!is_other_image_name(name)) continue;
    ++listing.other_images;
    listing.leave_out(listing.root / path,
                      fmt::format("its ending is {}, and only JPEG and PNG are decoded",
                                  name.substr(name.rfind('.'))));
  }
  const std::vector<std::string> folders = folders_among(listing.root / folder, names);
  if (listing.parts.size() == before) refuse_a_split(listing.root, folder + "/", folders);
  for (const std::string& name : folders)
    list_images(listing, fmt::format("{}/{}", folder, name), label);
}

}  // namespace

Listing list_class_folders(const fs::path& root, const std::vector<std::string>& names,
                           bool beside_archives) {
  Listing listing{.root = root, .classes = folders_among(root, names)};
  refuse_a_split(root, "", listing.classes);
  for (int label = 0; label < std::ssize(listing.classes); ++label) {
    const std::string& folder = listing.classes[label];
    if (std::ranges::count(kValidationFolders, folder) > 0 &&
        (beside_archives || !holds_images(root / folder))) {
      listing.passed_over.push_back(folder);
    } else {
      list_images(listing, folder, label);
    }
  }
  for (const std::string& name : names) {
    if (is_any_image_name(name))
      listing.leave_out(root / name, "it lies in no folder of a class, so it has no label");
  }
  return listing;
}

}  // namespace cnnbench::input
