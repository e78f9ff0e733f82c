#pragma once

#include <variant>

#include "engine/data/listing.hpp"
#include "engine/data/pixel_files.hpp"

// Finds the splits of a data set. src/worker/python/data_layouts.py must find the same.
namespace cnnbench::input {

/// Both throw `UnavailableError` with the cause if there is none.
std::variant<Listing, PixelFiles> find_training(const fs::path& path);
Listing find_validation(const Listing& training);

/// As `input.format` of a result has it.
std::string format_name(Layout layout);

}  // namespace cnnbench::input
