#include "cli/train/output.hpp"

#include <cmath>

#include "base/fold.hpp"
#include "base/version.hpp"
#include "results/statistics/statistics.hpp"
#include "run/matrix/network.hpp"

namespace cnnbench {

TrainOutput::TrainOutput(const TrainRequest& request, std::ostream& out)
    : request_(request), cell_(request.cell), model_(network_of(cell_).account), out_(out) {}

void TrainOutput::on_event(const Event& event) {
  if (event.event == Event::kReady) print_header(event.engine);
  if (event.event == Event::kTimedBegin)
    out_ << fmt::format("Done warm up\nStep\t{}/sec\ttotal_loss{}\n",
                        counts_tokens() ? "Tok" : "Img",
                        cell_.recipe.accuracy_every > 0 ? "\ttop_1_accuracy\ttop_5_accuracy" : "");
  if (event.event == Event::kStep) {
    step_seconds_.push_back(event.seconds.value_or(0));

    const bool shown =
        step_seconds_.size() == 1 || step_seconds_.size() % request_.display_every == 0;
    if (shown && std::isfinite(event.loss.value_or(NAN))) print_step(event);
  }
  out_.flush();
}

void TrainOutput::print_header(const Facts& engine) {
  const Recipe& recipe = cell_.recipe;
  const auto line = [&](std::string_view name, const std::string& value) {
    out_ << fmt::format("{:<12} {}\n", name, value);
  };
  line("cnnbench:", version());
  line("Model:", cell_.model);
  line("Dataset:", counts_tokens()
                       ? fmt::format("sequences of {} tokens (synthetic)", model_.per_sample)
                       : request_.data.name + (cell_.data.empty() ? " (synthetic)" : ""));
  line("Mode:", recipe.training() ? "training" : "forward only");
  line("SingleSess:", "False");
  line("Batch size:", fmt::format("{} global", global_batch()));
  line("", fmt::format("{} per device", recipe.batch_size));
  line("Num batches:", std::to_string(cell_.num_batches));
  if (!counts_tokens())
    line("Num epochs:",
         fmt::format("{:.2f}", 1.0 * cell_.num_batches * global_batch() / request_.data.images));
  std::vector<std::string> devices(cell_.device.ranks());
  for (std::size_t id = 0; id < devices.size(); ++id)
    devices[id] = fmt::format("'{}/{}:{}'", request_.joins ? "horovod" : "",
                              name_of(cell_.device.device), id);
  line("Devices:", "[" + join(devices, ", ") + "]");
  line("Data format:", engine.text("layout"));
  line("Precision:", name_of(recipe.precision));
  line("Optimizer:", name_of(recipe.optimizer));
  line("Variables:", devices.size() > 1 ? name_of(cell_.variable_update) : "independent");
  out_ << "==========\nRunning warm up\n";
}

// The uncertainty and jitter are tf_cnn_benchmarks' own: they treat steps as independent.
void TrainOutput::print_step(const Event& step) {
  constexpr double kDeviationPerMad = 1.4826;
  const double batch = counted_in_step();
  auto rates = each(step_seconds_, [&](double seconds) { return batch / seconds; });
  const auto n = static_cast<double>(rates.size());
  const double uncertainty = std::sqrt(variance(rates) * (n - 1)) / n;
  const double middle = median(rates);
  for (double& rate : rates) rate = std::abs(rate - middle);
  out_ << fmt::format("{}\t{}/sec: {:.1f} +/- {:.1f} (jitter = {:.1f})\t{:.3f}", rates.size(),
                      counted(), batch / mean(step_seconds_), uncertainty,
                      kDeviationPerMad * median(rates), step.loss.value());
  if (step.accuracy)
    out_ << fmt::format("\t{:.3f}\t{:.3f}", *step.accuracy, step.top_5_accuracy.value());
  out_ << '\n';
}

void TrainOutput::print_total() {
  const std::string rule(64, '-');
  out_ << fmt::format("{}\ntotal {}/sec: {:.2f}\n{}\n", rule, counted(),
                      counted_in_step() / mean(step_seconds_), rule);
}

}  // namespace cnnbench
