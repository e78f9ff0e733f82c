#include "worker/time_to_accuracy.hpp"

#include "base/units.hpp"

namespace cnnbench {
namespace {

constexpr int kFewestTimedSteps = 2;  // which an interval needs

input::Dataset training_split(const Job& job) {
  if (job.data.empty() || !job.recipe.training())
    throw UnavailableError("a target needs `data`, and the mode training");
  return {job.data, job.recipe.seed};
}

}  // namespace

TimeToAccuracy::TimeToAccuracy(const Job& job, EventWriter& events)
    : TimeToAccuracy(job, events, training_split(job)) {}

TimeToAccuracy::TimeToAccuracy(const Job& job, EventWriter& events, const input::Dataset& training)
    : job_(job), events_(events), validation_(training.validation()) {
  constexpr int kEvaluationsInEpoch = 4;
  const std::int64_t samples = training.count_samples();
  const std::int64_t batch = std::int64_t{job.recipe.batch_size} * job.devices();
  const std::int64_t epoch = std::max<std::int64_t>(1, samples / batch);
  const std::int64_t steps = epoch * job.target_epochs;
  if (steps < job.num_warmup_batches + kFewestTimedSteps) {
    throw Error(
        "the target's epochs end after step {}, with {} images in batches of {}, and the warm-up "
        "and two timed steps take {}; raise `epochs`, or lower `num_warmup_batches`",
        steps, samples, batch, job.num_warmup_batches + kFewestTimedSteps);
  }
  job_.recipe.schedule_steps = steps;
  interval_ = std::max<std::int64_t>(1, epoch / kEvaluationsInEpoch);
}

void TimeToAccuracy::attach(Training& training) {
  training_ = &training;
  training.for_each_evaluator([](Session& /*trained*/, Session& /*forward*/) {});
}

bool TimeToAccuracy::is_over(std::int64_t steps, double seconds) {
  const bool last = steps >= job_.recipe.schedule_steps;
  if (!last && (steps % interval_ != 0 || steps < job_.num_warmup_batches + kFewestTimedSteps))
    return false;
  const double accuracy = measure_accuracy();
  Event evaluated{.event = Event::kEvaluated, .seconds = seconds, .count = steps};
  evaluated.accuracy = accuracy;
  events_.write(evaluated);
  return last || accuracy >= job_.target_accuracy;
}

double TimeToAccuracy::measure_accuracy() {
  constexpr double kSecondsBetweenSigns = 2;
  double last_sign = -kSecondsBetweenSigns;
  const auto show_life = [&] {
    if (monotonic_seconds() - last_sign < kSecondsBetweenSigns) return;
    events_.write({Event::kEvaluating});
    last_sign = monotonic_seconds();
  };
  show_life();
  Tally done = evaluate(job_, *training_, validation_, show_life);
  skipped_.merge(done.skipped);
  left_out_.merge(done.left_out);
  if (done.images == 0) {
    const input::Faults& faults = skipped_.empty() ? left_out_ : skipped_;
    throw Error("the validation split has no image that can be read{}",
                faults.empty() ? ""
                               : fmt::format("; the first is {}: {}", faults.begin()->first,
                                             faults.begin()->second));
  }
  return static_cast<double>(done.right) / static_cast<double>(done.images);
}

void TimeToAccuracy::end_timing(Event& end) {
  for (const auto& [image, fault] : skipped_) end.input.value().skipped.set(image, fault);
  end.input.value().left_out.merge(left_out_);
  if (const std::int64_t more = validation_.listing().more_left_out; more > 0)
    end.input->more_left_out = end.input->more_left_out.value_or(0) + more;
}

}  // namespace cnnbench
