#include "worker/evaluation.hpp"

#include <cmath>

#include "worker/workloads/feed.hpp"

namespace cnnbench {
namespace {

void copy_parameters(Session& from, Session& to) {
  for (int id = 0; id < std::ssize(from.plan().parameters); ++id) {
    const std::vector<double> values = from.read_parameter(id);
    to.write_parameter(id, std::vector<float>(values.begin(), values.end()));
  }
}

/// Of the first `count` images.
int count_right(Session& forward, const Batch& batch, int count) {
  forward.write_batch(batch);
  forward.step();
  const std::vector<double> logits = forward.read_buffer(forward.plan().logits);
  const std::size_t classes = forward.plan().graph.classes();
  int right = 0;
  for (int image = 0; image < count; ++image) {
    const auto own = std::span(logits).subspan(image * classes, classes);
    if (std::ranges::all_of(own, [](double logit) { return std::isfinite(logit); }) &&
        std::ranges::max_element(own) - own.begin() == batch.labels[image])
      ++right;
  }
  return right;
}

}  // namespace

Tally evaluate(const Job& job, Training& training, const input::Dataset& split,
               const std::function<void()>& on_batch) {
  Tally done{.left_out = split.listing().left_out};
  std::mutex mutex;
  training.for_each_evaluator([&](Session& trained, Session& forward) {
    copy_parameters(trained, forward);
    const Recipe& own = trained.plan().recipe;
    input::PipelineOptions options =
        pipeline_options(job, own.rank - job.recipe.rank, own.ranks / job.recipe.ranks);
    options.batch_size = forward.plan().recipe.batch_size;
    options.distorts = false;
    input::Losses losses = input::read_once(split, options, [&](const Batch& batch, int count) {
      const int right = count_right(forward, batch, count);
      const std::lock_guard lock(mutex);
      done.right += right;
      done.images += count;
      on_batch();
    });
    const std::lock_guard lock(mutex);
    done.skipped.merge(losses.corrupt);
    done.left_out.merge(losses.left_out);
  });
  if (job.recipe.ranks > 1) {
    std::array sums{static_cast<double>(done.right), static_cast<double>(done.images)};
    training.sum_over_processes(sums);
    done.right = std::llround(sums[0]);
    done.images = std::llround(sums[1]);
  }
  return done;
}

}  // namespace cnnbench
