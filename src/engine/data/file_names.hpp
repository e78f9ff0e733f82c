#pragma once

#include <array>
#include <vector>

#include "base/files.hpp"

// What the names of files and folders say about a data set.
namespace cnnbench::input {

/// In the order of preference.
constexpr std::array<std::string_view, 4> kValidationFolders{"val", "validation", "valid", "test"};

enum class Split { kUnnamed, kTraining, kValidation, kTest };

/// Sorted, and without hidden ones or the `__MACOSX` of a zip file.
std::vector<std::string> names_in(const fs::path& folder);

/// The last word in a name that means a split, as in `imagenet-val-0001.tar`. Without one, `train`
/// counts even as part of a word.
Split split_of(std::string_view name);
bool is_held_out(std::string_view name);

/// These go by the ending, in any letter case. The first is for JPEG and PNG, the second for
/// formats that are not decoded, and the third for both.
bool is_image_name(std::string_view name);
bool is_other_image_name(std::string_view name);
bool is_any_image_name(std::string_view name);

/// Of `names`, those that are folders in `folder`.
std::vector<std::string> folders_among(const fs::path& folder,
                                       const std::vector<std::string>& names);
/// Whether images of any format lie in the folder itself.
bool holds_images(const fs::path& folder);

}  // namespace cnnbench::input
