#include "engine/data/file_names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cnnbench::input {
namespace {

bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings) {
  const std::string own = to_lower(name.substr(std::min(name.rfind('.'), name.size())));
  return std::ranges::find(endings, own) != endings.end();
}

}  // namespace

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.') && name != "__MACOSX")
      names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Split split_of(std::string_view name) {
  std::string words = to_lower(name);
  std::ranges::replace_if(
      words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  Split found = name.find("train") != std::string::npos ? Split::kTraining : Split::kUnnamed;
  for (const std::string& word : split(words, ' ')) {
    if (word == "train") found = Split::kTraining;
    if (word == "val" || word == "valid" || word == "validation") found = Split::kValidation;
    if (word == "test") found = Split::kTest;
  }
  return found;
}

bool is_held_out(std::string_view name) {
  const Split split = split_of(name);
  return split == Split::kValidation || split == Split::kTest;
}

bool is_image_name(std::string_view name) {
  return has_ending(name, {".jpg", ".jpeg", ".jfif", ".png"});
}

bool is_other_image_name(std::string_view name) {
  return has_ending(name, {".bmp", ".ppm", ".pgm", ".pbm", ".tif", ".tiff", ".webp", ".gif",
                           ".avif", ".heic", ".jp2", ".jxl"});
}

bool is_any_image_name(std::string_view name) {
  return is_image_name(name) || is_other_image_name(name);
}

std::vector<std::string> folders_among(const fs::path& folder,
                                       const std::vector<std::string>& names) {
  std::vector<std::string> folders;
  // Asking after each of a million images would take minutes on a parallel file system.
  std::ranges::copy_if(names, std::back_inserter(folders), [&](const std::string& name) {
    return !is_any_image_name(name) && fs::is_directory(folder / name);
  });
  return folders;
}

bool holds_images(const fs::path& folder) {
  return std::ranges::any_of(names_in(folder), is_any_image_name);
}

}  // namespace cnnbench::input
