#pragma once

#include "run/init/survey.hpp"

namespace cnnbench {

/// A short matrix that runs as it stands. Whatever has not been tried is in its comments.
std::string first_matrix(const Survey& survey, const std::string& file);

/// The command that runs it.
std::string command_to_start(const Survey& survey, const std::string& file);

}  // namespace cnnbench
