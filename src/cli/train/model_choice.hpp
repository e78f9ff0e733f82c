#pragma once

#include "schema/cell.hpp"

// In tf_cnn_benchmarks, a model's name means something only together with a data set's.

namespace cnnbench {

struct NamedData {
  std::string name;
  int images;  ///< in an epoch
};

NamedData find_named_data(std::string_view name);

/// Sets the cell's model and its sizes, and returns its data set. Without `data` that follows from
/// the model. After an `InputError` the cell is as it was.
NamedData choose_model_for(Cell& cell, const std::string& model,
                           const std::optional<NamedData>& data);

}  // namespace cnnbench
