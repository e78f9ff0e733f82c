#pragma once

#include <memory>

#include "engine/data/listing.hpp"

namespace cnnbench::input {

/// Goes through the tars of several classes at once, so that neighbouring samples are of different
/// classes and all the tars end together. It needs no index, and keeps only one file open.
std::unique_ptr<Shard> mix_class_tars(const Listing& listing,
                                      const std::vector<std::uint32_t>& parts, std::uint64_t seed);

}  // namespace cnnbench::input
