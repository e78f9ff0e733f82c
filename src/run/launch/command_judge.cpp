#include "run/launch/command_judge.hpp"

#include <regex>

#include "base/letters.hpp"
#include "base/lines.hpp"
#include "results/logs/log.hpp"
#include "run/launch/ending.hpp"

namespace cnnbench {
namespace {

/// Lays the user's pattern over what the known lines gave. Its last match counts.
void apply_pattern(const std::string& pattern, const fs::path& log, LoggedRun& logged) {
  constexpr std::size_t kLongest = 2000;  // std::regex recurses for each character
  const std::regex rate(pattern);
  const std::regex bad_loss(R"(loss["':=\s]{1,5}-?(nan|inf)\b)", std::regex::icase);
  std::string matched;
  bool diverged = logged.status == Status::kDiverged;
  for_each_line(log, [&](std::string_view whole, auto) {
    const std::string line(whole.substr(0, kLongest));
    if (std::smatch match; std::regex_search(line, match, rate)) matched = match[1];
    diverged = diverged || std::regex_search(line, bad_loss);
  });
  if (logged.is_synthetic_benchmark) {
    // A script that needs a pattern may only borrow Horovod's lines, and share its cores as it
    // likes.
    logged.mode.clear();
    if (logged.device == "cpu") logged.devices.reset();
  }
  logged.rate = parse_number(trim(matched));
  logged.status = diverged ? Status::kDiverged : logged.rate > 0 ? Status::kOk : Status::kFailed;
  logged.reason = diverged ? "the command printed a loss that is not finite"
                  : matched.empty()
                      ? fmt::format("no line matches the pattern {}", quote(pattern))
                      : fmt::format("the pattern gives {}, which is not a rate", quote(matched));
}

Failure check_against(const Cell& cell, const LoggedRun& logged, Run& run) {
  const auto text = [](const auto& number) { return number ? std::to_string(*number) : ""; };
  const bool gpu = cell.device.device == Device::kGpu;
  const bool is_the_model =
      !logged.model.empty() && plain_model_name(logged.model) == plain_model_name(cell.model);
  std::vector<std::array<std::string, 3>> facts{
      {"model", is_the_model ? cell.model : logged.model, cell.model},
      {"device", logged.device, name_of(cell.device.device)},
      {"batch size", text(logged.batch_size), std::to_string(cell.recipe.batch_size)},
      {"number of devices", text(logged.devices), std::to_string(cell.device.ranks())},
      {"mode", logged.mode, name_of(cell.recipe.mode)},
      {"precision", logged.precision, name_of(cell.recipe.precision)}};
  std::vector<std::string> unverified;
  for (const auto& [what, printed, wanted] : facts) {
    if (printed.empty()) {
      unverified.push_back(what);
    } else if (printed != wanted) {
      return {{Status::kFailed,
               fmt::format("the command printed the {} {}, not {}", what, printed, wanted)}};
    }
  }
  if (!logged.final_loss) unverified.emplace_back("loss");
  if (logged.num_batches != cell.num_batches) unverified.emplace_back("number of batches");
  if (!gpu && cell.toolchain.inherits_threads) unverified.emplace_back("number of cores");
  if (!unverified.empty()) run.warnings.push_back("unverified: " + join(unverified, ", "));
  return std::nullopt;
}

Failure read_output(const Cell& cell, const Observation& seen, const fs::path& log, Run& run) {
  const std::vector<LoggedRun> found = read_log(log);
  LoggedRun logged = found.empty() ? LoggedRun{} : found.front();
  const bool out_of_memory = logged.status == Status::kOutOfMemory;
  if (out_of_memory) return {{logged.status, logged.reason}};
  if (!cell.toolchain.pattern.empty()) apply_pattern(cell.toolchain.pattern, log, logged);
  if (logged.status == Status::kDiverged) return {{logged.status, logged.reason}};
  if (Failure failure = abnormal_end(seen)) return failure;
  if (logged.status == Status::kIncomplete && logged.is_synthetic_benchmark)
    return {{Status::kFailed, logged.reason}};
  if (logged.status == Status::kIncomplete) {
    return {{Status::kFailed,
             "the command printed no `total images/sec:`; give its toolchain a `pattern`"}};
  }
  if (logged.status != Status::kOk) return {{logged.status, logged.reason}};
  if (found.size() > 1 && cell.toolchain.pattern.empty()) {
    return {
        {Status::kFailed, fmt::format("the command printed {} benchmarks, not one", found.size())}};
  }
  run.reported_images_per_second = logged.rate;
  if (cell.toolchain.pattern.empty())
    run.warnings.insert(run.warnings.end(), logged.warnings.begin(), logged.warnings.end());
  if (logged.final_loss) run.losses = {*logged.final_loss};
  if (!logged.framework.empty()) run.provenance.engine.set("version", logged.framework);
  return check_against(cell, logged, run);
}

}  // namespace

Run judge_command(const Cell& cell, Task task, const Observation& seen, const fs::path& log) {
  Run run = observed_run(seen);
  run.provenance.engine.set("name", "command");
  if (seen.audit) run.provenance.engine.update(seen.audit->software);
  set_status(run,
             task == Task::kPreflight ? abnormal_end(seen) : read_output(cell, seen, log, run));
  return run;
}

}  // namespace cnnbench
