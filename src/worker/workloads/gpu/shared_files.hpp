#pragma once

#include "base/files.hpp"
#include "engine/backends/gpu/tuner.hpp"

// What a GPU worker leaves for other processes.
namespace cnnbench {

/// What a choice of algorithms holds for: this thread's GPU, the libraries and the precision.
std::string tuning_conditions(const Recipe& recipe);

std::string choices_to_text(const gpu::Choices& choices, const std::string& conditions);
/// Empty if they were made under other conditions. `source` is for errors.
gpu::Choices choices_from_text(const std::string& text, const std::string& conditions,
                               const std::string& source);

/// Rank 0 writes NCCL's id to this file, and the others wait for it. That needs no MPI.
std::string meet_by_file(const fs::path& file, int rank, double patience_seconds);

}  // namespace cnnbench
