#pragma once

#include <memory>

#include "base/files.hpp"
#include "engine/data/sample.hpp"

// Tar files in which neighbours with one stem form a sample: an image, and its label in `.cls`.
namespace cnnbench::input {

std::unique_ptr<Shard> open_webdataset(const fs::path& path);

/// The two members of a sample, whose name is their stem.
std::string to_tar_members(const Sample& sample);
std::string tar_ending();

/// By the ending, in any letter case.
bool is_image_name(std::string_view name);

}  // namespace cnnbench::input
