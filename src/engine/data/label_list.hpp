#pragma once

#include "engine/data/listing.hpp"

namespace cnnbench::input {

/// The images of one folder, labelled by a text file whose lines have an image's name, with
/// or without its ending, and one of `classes`, which are sorted. Throws an `Error` that names a
/// wrong line.
Listing list_by_labels(const fs::path& folder, const fs::path& list,
                       const std::vector<std::string>& classes);

}  // namespace cnnbench::input
