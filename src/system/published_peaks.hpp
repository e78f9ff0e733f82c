#pragma once

#include <optional>
#include <string_view>

#include "schema/recipe.hpp"

namespace cnnbench {

/// The dense peak that its maker publishes for one GPU, by the name that its runtime gives it. Only
/// a whole name counts, so there is none for a MIG slice or for a variant that we do not know. A
/// part of one of AMD's or Intel's cards has the card's name, so they also need their
/// `compute_units`.
std::optional<double> published_tflops(std::string_view gpu, Precision precision,
                                       int compute_units = 0);

}  // namespace cnnbench
