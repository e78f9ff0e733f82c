#pragma once

#include <ostream>
#include <vector>

#include "cli/train/request.hpp"
#include "schema/event.hpp"

namespace cnnbench {

/// Prints a benchmark in the lines of tf_cnn_benchmarks, which other people's scripts parse.
class TrainOutput {
 public:
  TrainOutput(const TrainRequest& request, std::ostream& out);

  void on_event(const Event& event);

  /// Only for a run that is `ok`.
  void print_total();

 private:
  int global_batch() const { return cell_.recipe.batch_size * cell_.device.ranks(); }
  double counted_in_step() const { return global_batch() * static_cast<double>(model_.per_sample); }
  bool counts_tokens() const { return model_.unit == kTokensPerSecond; }
  const char* counted() const { return counts_tokens() ? "tokens" : "images"; }
  void print_header(const Facts& engine);
  void print_step(const Event& step);

  const TrainRequest& request_;
  const Cell& cell_;
  const ModelAccount& model_;

  std::ostream& out_;
  std::vector<double> step_seconds_;
};

}  // namespace cnnbench
