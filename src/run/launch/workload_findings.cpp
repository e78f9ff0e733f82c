#include "run/launch/workload_findings.hpp"

#include <cmath>

#include "base/fold.hpp"
#include "base/units.hpp"
#include "results/statistics/endurance.hpp"
#include "run/launch/ending.hpp"

namespace cnnbench {
namespace {

std::string advise_on_readers(InputAccount& input) {
  constexpr double kHeadroom = 1.1;
  const double storage = input.storage_images_per_second;
  const double decoding = input.decoding_images_per_second;
  const std::int64_t cores = input.reader_cores;
  const double busy_cores =
      input.trainer_images_per_second.value() * (input.readers / storage + cores / decoding);
  if (busy_cores < cores / 2.0) {
    return "the readers have time to spare, so the wait is likely in handing each batch over, "
           "which a larger batch_size does less often";
  }
  input.reader_cores_needed = std::max<std::int64_t>(cores + 1, std::ceil(kHeadroom * busy_cores));
  return fmt::format(
      "{} reader cores in place of {} would keep up{}", *input.reader_cores_needed, cores,
      storage < decoding
          ? ", if storage serves them as fast as these; else copy the data to a local disk"
          : "");
}

void add_input_bound(Run& run) {
  InputAccount& input = *run.input;
  const std::string evidence = fmt::format(
      "training waited for images {:.0f}% of the time: it could take {:.0f} a second, storage "
      "gives {:.0f} and decoding {:.0f}",
      100 * *input.input_wait_share, input.trainer_images_per_second.value(),
      input.storage_images_per_second, input.decoding_images_per_second);
  const std::string fix = advise_on_readers(input);
  run.warnings.push_back(fmt::format("input_bound: {}; {}", evidence, fix));
  if (run.audit)
    run.audit->findings.insert(run.audit->findings.begin(), {"input_bound", evidence, fix});
}

std::int64_t count_left_out(const InputAccount& input) {
  return std::ssize(input.left_out) + input.more_left_out.value_or(0);
}

std::string first_names(const std::vector<std::string>& names, std::ptrdiff_t most) {
  const std::ptrdiff_t shown = std::min(std::ssize(names), most);
  return join({names.begin(), names.begin() + shown}, ", ") +
         (shown < std::ssize(names) ? " and others" : "");
}

std::string describe_left_out(const InputAccount& input) {
  constexpr std::size_t kMostReasons = 4;
  std::map<std::string, std::vector<std::string>> by_reason;
  const std::string& first = input.left_out.begin()->first;
  const std::string alike(first.begin(),
                          std::ranges::mismatch(first, input.left_out.rbegin()->first).in1);
  const std::string folder = alike.substr(0, alike.rfind('/') + 1);
  for (const auto& [name, why] : input.left_out)
    by_reason[why].push_back(name.substr(folder.size()));
  std::vector<std::string> groups;
  for (const auto& [why, names] : by_reason) {
    if (groups.size() < kMostReasons)
      groups.push_back(fmt::format("{}: {}", first_names(names, 8), why));
  }
  return fmt::format("{} left out of {} (`run` names {} in result.json): {}",
                     counted(count_left_out(input), "file was", "files were"), folder,
                     input.more_left_out ? std::to_string(input.left_out.size()) : "all",
                     join(groups, "; "));
}

std::string describe_contents(const InputAccount& input) {
  const std::string classes = counted(input.classes.value_or(0), "class", "classes");
  std::string text =
      input.images ? fmt::format("found {} of {} in {}", counted(*input.images, "image"), classes,
                                 *input.layout)
      : input.classes ? fmt::format("found {} in {}, with too much data to count the images",
                                    classes, *input.layout)
                      : fmt::format("found {}, with too much data to count the images and classes",
                                    *input.layout);
  if (!input.left_out.empty()) text += "; left out " + counted(count_left_out(input), "file");
  if (!input.passed_over.empty()) text += "; passed over " + first_names(input.passed_over, 3);
  return text;
}

}  // namespace

void judge_input(Run& run) {
  constexpr double kMostWaiting = 0.05;
  if (run.input->input_wait_share > kMostWaiting) add_input_bound(run);
  if (const double cached = run.input->page_cache_share.value_or(0); cached > 0.1)
    run.warnings.push_back(fmt::format(
        "{:.0f}% of the data came from the page cache, not from storage", 100 * cached));
  if (const auto& skipped = run.input->skipped; !skipped.empty()) {
    run.warnings.push_back(
        fmt::format("{} corrupt, and skipped (`run` names all in result.json): {}: {}",
                    counted(std::ssize(skipped), "image was", "images were"), skipped[0].first,
                    skipped[0].second));
  }
  if (!run.input->left_out.empty()) run.warnings.push_back(describe_left_out(*run.input));
}

std::string describe_input(const InputAccount& input) {
  std::string text = input.layout ? describe_contents(input) + "\n  " : "";
  text += fmt::format("images/second: storage {:.0f} ({:.0f} MiB/s), decoding {:.0f}",
                      input.storage_images_per_second, input.storage_mb_per_second,
                      input.decoding_images_per_second);
  if (!input.input_wait_share) return text;
  return text + fmt::format(", training {:.1f}, which waited {:.0f}% of the time and got {} a step",
                            input.trainer_images_per_second.value(), 100 * *input.input_wait_share,
                            format_bytes(input.input_bytes_per_step.value()));
}

void add_input(InputAccount& total, const InputAccount& other) {
  total.readers += other.readers;
  total.reader_cores += other.reader_cores;
  total.storage_images_per_second += other.storage_images_per_second;
  total.storage_mb_per_second += other.storage_mb_per_second;
  total.decoding_images_per_second += other.decoding_images_per_second;
  add_to(total.trainer_images_per_second, other.trainer_images_per_second);
  add_to(total.input_bytes_per_step, other.input_bytes_per_step);
  raise_to(total.input_wait_share, other.input_wait_share);
  raise_to(total.page_cache_share, other.page_cache_share);
  raise_to(total.reader_cores_needed, other.reader_cores_needed);
  for (const auto& [image, fault] : other.skipped) total.skipped.set(image, fault);
  total.left_out.insert(other.left_out.begin(), other.left_out.end());
}

void add_sensors(BurnIn& total, const BurnIn& other, Device device) {
  raise_to(total.highest_celsius, other.highest_celsius);
  lower_to(total.throttled_at_seconds, other.throttled_at_seconds);
  for (BurnInSample& sample : total.timeline) {
    const auto next =
        std::ranges::lower_bound(other.timeline, sample.seconds, {}, &BurnInSample::seconds);
    const BurnInSample& theirs = next != other.timeline.end() ? *next : other.timeline.back();
    raise_to(sample.celsius, theirs.celsius);
    lower_to(sample.mhz, theirs.mhz);
    if (device == Device::kGpu) add_to(sample.watts, theirs.watts);
    sample.throttled.insert(theirs.throttled.begin(), theirs.throttled.end());
  }
}

void judge_burn_in(Run& run) {
  if (!run.burn_in || run.burn_in->timeline.empty())
    throw Error("the worker reported no group of steps");
  BurnIn& burn_in = *run.burn_in;
  std::vector<Lap> laps;
  for (const BurnInSample& sample : burn_in.timeline) {
    laps.push_back({sample.seconds, sample.speed()});
    raise_to(burn_in.highest_celsius, sample.celsius);
    for (const std::string& reason : sample.throttled) {
      if (reason == "power cap" || burn_in.throttled_at_seconds) continue;
      burn_in.throttled_at_seconds = sample.seconds;
      run.warnings.push_back(
          fmt::format("throttling began after {}: {}", format_duration(sample.seconds), reason));
    }
  }
  const Endurance endurance = measure_endurance(laps);
  burn_in.initial_rate = endurance.initial_rate;
  burn_in.sustained_rate = endurance.sustained_rate;
  if (burn_in.timeline[0].images_per_second) {
    burn_in.initial_images_per_second = endurance.initial_rate;
    burn_in.sustained_images_per_second = endurance.sustained_rate;
  }
  burn_in.slowdown_at_seconds = endurance.slowdown_seconds;
  if (!endurance.slowdown_seconds) return;
  run.warnings.push_back(
      fmt::format("the rate fell after {}, and the sustained rate is {:.0f}% of the first",
                  format_duration(*endurance.slowdown_seconds),
                  100 * endurance.sustained_rate / endurance.initial_rate));
}

const Evaluation& decisive_evaluation(const Target& target, const Run& run) {
  return *std::ranges::max_element(run.evaluations, {}, [&](const Evaluation& evaluation) {
    return std::min(evaluation.accuracy, target.accuracy);
  });
}

void judge_target(const Target& target, Run& run) {
  if (run.evaluations.empty())
    return set_status(run, {{Status::kFailed, "the worker reported no accuracy"}});
  const Evaluation& best = decisive_evaluation(target, run);
  if (best.accuracy >= target.accuracy) return;
  set_status(
      run, {{Status::kFailed, fmt::format("the accuracy was {} at best in {}, and the target is {}",
                                          format_figure(best.accuracy),
                                          counted(target.epochs, "epoch"), target.accuracy)}});
}

}  // namespace cnnbench
