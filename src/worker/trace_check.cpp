#include "worker/trace_check.hpp"

#include <malloc.h>

#include <cmath>
#include <limits>

#include "engine/backends/reference/reference.hpp"
#include "system/limits.hpp"
#include "worker/protocol/deviation.hpp"
#include "worker/protocol/trace.hpp"

namespace cnnbench {
namespace {

using reference::norm_of;
using reference::Values;

/// A gradient whose terms cancel to less than this share of their size is judged against that
/// share.
constexpr double kLeastShareOfTerms = 0.25;

/// The norm of the difference, beyond a share `slack` of each value, over `size`.
double distance(const std::vector<float>& got, const Values& wanted, double size,
                double slack = 0) {
  double squares = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double excess = std::abs(got[i] - wanted[i]) - slack * std::abs(wanted[i]);
    squares += excess < 0 ? 0 : excess * excess;
  }
  return squares == 0 ? 0 : std::sqrt(squares) / size;
}

/// Each step starts from the weights that the engine had, and follows its activations. So no error
/// is carried from layer to layer in the forward pass, nor from step to step.
class TraceCheck {
 public:
  TraceCheck(const Job& job, EventWriter& events)
      : job_(job), events_(events), parameters_(parameters_of(job.graph)) {
    for (const Parameter& parameter : parameters_)
      weights_.push_back(initial_values(job.graph, parameter, job.recipe.seed));
    optimizer_state_.resize(parameters_.size());
  }

  void check_step(const std::vector<Trace>& traces) {
    ++step_;
    loss_ = 0;
    gradients_.assign(parameters_.size(), {});
    term_sizes_.assign(parameters_.size(), 0);
    int images = 0;
    for (int rank = 0; const Trace& trace : traces) {
      if (trace.summary().first_image != images) break;
      follow(trace, rank++);
      images += trace.summary().images;
    }
    if (images != job_.recipe.batch_size)
      throw Error("the ranks trained {} of {} images", images, job_.recipe.batch_size);
    const int last = static_cast<int>(job_.graph.nodes.size()) - 1;
    note({Deviation::What::kLoss, last}, std::abs(traces[0].summary().loss - loss_) / (loss_ + 1));
    if (step_ == 1) report_sizes();
    // Backward, so that the first gradient that is wrong is the nearest to the fault.
    for (int id = static_cast<int>(parameters_.size()) - 1; id >= 0; --id) {
      if (parameters_[id].trainable()) check_parameter(traces[0], id);
    }
    for (int rank = 1; rank < std::ssize(traces); ++rank)
      compare_ranks(traces[0].summary(), traces[rank].summary(), rank);
  }

  const std::vector<Deviation>& deviations() const { return deviations_; }

 private:
  void note(Deviation deviation, double error) {
    deviation.step = step_;
    deviation.error = error;
    deviations_.push_back(deviation);
  }

  /// Each rank normalises its own images, and the gradient is the mean over all.
  void follow(const Trace& trace, int rank) {
    const Trace::Summary summary = trace.summary();
    Recipe recipe = job_.recipe;
    recipe.batch_size = summary.images;
    recipe.optimizer = Optimizer::kSgd;
    const auto session = reference::make_session(job_.graph, recipe, false, available_memory());
    session->write_batch(
        synthetic_batch(job_.graph, summary.images, recipe.seed, summary.first_image));
    for (int id = 0; id < std::ssize(parameters_); ++id) session->write_parameter(id, weights_[id]);
    session->watch([&](int node, Values& values) {
      const std::vector<float> theirs = trace.read(Trace::output(node), std::ssize(values));
      note({.what = Deviation::What::kOutput, .node = node, .rank = rank},
           distance(theirs, values, norm_of(values)));
      std::ranges::copy(theirs, values.begin());
    });
    const double share = 1.0 * summary.images / job_.recipe.batch_size;
    loss_ += share * session->step();
    for (int id = 0; id < std::ssize(parameters_); ++id) {
      Values gradient = session->read_gradient(id);
      for (std::size_t i = 0; i < gradient.size(); ++i)
        gradient[i] = share * gradient[i] + (rank > 0 ? gradients_[id][i] : 0);
      gradients_[id] = std::move(gradient);
      term_sizes_[id] = std::hypot(term_sizes_[id], share * session->size_of_terms(id));
    }
  }

  void report_sizes() {
    Values norms;
    for (std::size_t id = 0; id < parameters_.size(); ++id) {
      if (parameters_[id].trainable()) norms.push_back(norm_of(gradients_[id]));
    }
    events_.write({.event = Event::kVerified, .loss = loss_, .gradient_norms = norms});
  }

  void check_parameter(const Trace& trace, int id) {
    const Parameter& parameter = parameters_[id];
    const std::vector<float> gradient = trace.read(Trace::gradient(parameter), parameter.size);
    const double size = std::max(norm_of(gradients_[id]), kLeastShareOfTerms * term_sizes_[id]);
    note({Deviation::What::kGradient, parameter.node, parameter.role},
         distance(gradient, gradients_[id], size));
    // From the engine's own gradient, since Adam makes much of the rounding in a small one.
    Values wanted(weights_[id].begin(), weights_[id].end());
    reference::descend(job_.recipe, step_, {gradient.begin(), gradient.end()}, optimizer_state_[id],
                       wanted);
    const double change = distance(weights_[id], wanted, 1);
    weights_[id] = trace.read(Trace::updated(parameter), parameter.size);
    note({Deviation::What::kUpdate, parameter.node, parameter.role},
         distance(weights_[id], wanted, change, std::numeric_limits<float>::epsilon()));
  }

  void compare_ranks(const Trace::Summary& first, const Trace::Summary& other, int rank) {
    if (other.checksums.empty()) return;  // the cores of a hybrid cell
    for (std::size_t i = 0; const Parameter& parameter : parameters_) {
      if (!parameter.trainable()) continue;
      if (first.checksums.at(i) != other.checksums.at(i))
        note({Deviation::What::kRanks, parameter.node, parameter.role, rank}, 1);
      ++i;
    }
  }

  const Job& job_;
  EventWriter& events_;
  std::vector<Parameter> parameters_;
  std::vector<std::vector<float>> weights_;
  std::vector<reference::OptimizerState> optimizer_state_;
  int step_ = 0;
  double loss_ = 0;
  std::vector<Values> gradients_;
  Values term_sizes_;
  std::vector<Deviation> deviations_;
};

}  // namespace

void check_traces(const Job& job, const fs::path& folder, EventWriter& events) {
  // Fresh pages for every tensor would cost a third of the time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  TraceCheck check(job, events);
  for (int step = 1; step <= job.num_batches; ++step) check.check_step(Trace::find(folder, step));
  events.write({.event = Event::kMeasured, .deviations = encode(check.deviations())});
}

}  // namespace cnnbench
