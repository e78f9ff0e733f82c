#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/builder.hpp"

namespace cnnbench {

constexpr int kCifarSize = 32;
constexpr int kCifarClasses = 11;  ///< as in tf_cnn_benchmarks, which leaves one unused

struct Model {
  std::string name;
  int image_size;
  int default_batch;  ///< what tf_cnn_benchmarks uses for `--batch_size=0`
  std::function<Tensor(Builder&)> features;

  int classes = 1001;     ///< tf_cnn_benchmarks adds a background class to ImageNet's
  bool has_table = true;  ///< of reference values, for `verify`

  /// Of a language model, whose `classes` are its vocabulary, and which has no image size.
  int sequence_length = 0;
  bool is_for_cifar = false;

  /// Zero means the model's own. A model ignores the one of `size` and `length` that it lacks.
  Graph build(int size = 0, int outputs = 0, int length = 0) const;
};

const std::vector<Model>& all_models();

/// Ignores letter case. An unknown name is an `InputError` with the nearest valid one.
const Model& find_model(std::string_view name);

}  // namespace cnnbench
