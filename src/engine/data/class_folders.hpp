#pragma once

#include "engine/data/listing.hpp"

namespace cnnbench::input {

/// Takes each folder among `names` for a class, with its images at any depth, as torchvision's
/// ImageFolder does. Throws `UnavailableError` if they are rather the splits of a data set. A
/// folder such as `val` is a class only with images of its own, and not beside archives of images.
Listing list_class_folders(const fs::path& root, const std::vector<std::string>& names,
                           bool beside_archives);

}  // namespace cnnbench::input
