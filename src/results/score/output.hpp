#pragma once

#include "results/score/score.hpp"

namespace cnnbench {

std::string scores_text(const std::vector<Score>& scores);
Json scores_json(const std::vector<Score>& scores);

}  // namespace cnnbench
