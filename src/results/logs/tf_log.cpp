#include "results/logs/tf_log.hpp"

#include <set>

#include "base/lines.hpp"
#include "base/units.hpp"
#include "results/logs/tf_lines.hpp"

namespace cnnbench {
namespace {

using namespace tf_lines;

class LogReader {
 public:
  void read(std::string_view line, std::int64_t number) {
    number_ = number;
    if (const auto total = value_after(line, "total images/sec:")) return read_total(*total);
    if (const auto step = after(line, "images/sec:")) return read_step(*step);
    if (const auto command = after(line, "Command being timed:")) return read_timed(*command);
    if (const auto flags = command_flags(line)) return remember(*flags);
    if (const auto batch = value_after(line, "Batch size:")) return begin_run(*batch);
    stage_header(line);
    if (runs_.empty()) return;
    if (number_ - header_line_ < kHeaderLines * std::max<std::int64_t>(1, ranks_))
      read_header(line);
    read_times(line);
    read_trouble(line);
  }

  std::vector<LoggedRun> finish() { return std::move(runs_); }

 private:
  static constexpr std::int64_t kHeaderLines = 40;

  /// These come before the batch size. Alone they start nothing: `lscpu` prints a `Model:` too.
  void stage_header(std::string_view line) {
    if (const auto model = value_after(line, "Model:")) {
      staged_.model = first_word(*model);
      model_line_ = number_;
    } else if (const auto version = value_after(line, "TensorFlow:")) {
      staged_.framework = "TensorFlow " + first_word(*version);
    } else if (const auto data = value_after(line, "Dataset:")) {
      staged_.data = after(*data, "synthetic") ? "synthetic" : "real";
    } else if (const auto mode = value_after(line, "Mode:")) {
      staged_.mode = mode_name(*mode);
    } else if (const auto name = gpu_name(line); name && gpu_names_.size() < 100) {
      gpu_names_.insert(*name);
    }
  }

  void begin_run(std::string_view batch) {
    if (model_line_ == 0 ||
        number_ - model_line_ > kHeaderLines * std::max<std::int64_t>(1, ranks_))
      return;
    const auto global = whole_number(first_word(batch));
    const bool fresh = !runs_.empty() && runs_.back().model == staged_.model &&
                       runs_.back().global_batch_size == global && !runs_.back().rate && !timed_;
    // Every Horovod rank prints the header. They may interleave, before the first has named them.
    const bool another_rank =
        fresh &&
        (headers_ < ranks_ || (!runs_.back().devices && number_ - header_line_ < kHeaderLines));
    header_line_ = number_;
    if (another_rank) {
      ++headers_;
    } else {
      start(staged_).global_batch_size = global;
      apply_commands();
    }
    commands_.clear();
    gpu_names_.clear();
  }

  LoggedRun& start(LoggedRun run) {
    run.line = number_;
    headers_ = 1;
    ranks_ = 0;
    timed_ = diverged_ = false;
    run_gpu_ = gpu_names_.size() == 1 ? *gpu_names_.begin() : "";
    return runs_.emplace_back(std::move(run));
  }

  void read_header(std::string_view line) {
    LoggedRun& run = runs_.back();
    if (const std::size_t at = line.find(" per device");
        at != std::string::npos && !run.batch_size) {
      const std::string_view before = line.substr(0, at);
      run.batch_size = whole_number(before.substr(before.find_last_not_of("0123456789.") + 1));
    } else if (const auto count = value_after(line, "Num batches:")) {
      run.num_batches = whole_number(first_word(*count));
    } else if (const auto list = value_after(line, "Devices:"); list && list->starts_with('[')) {
      const Devices devices = read_devices(*list);
      run.device = devices.kind;
      if (devices.count > 0) run.devices = devices.count;
      if (run.device == "gpu") run.device_name = run_gpu_;
      // Under a parameter server the list holds only this worker's devices.
      if (run.batch_size > 0 && run.global_batch_size > 0 &&
          *run.global_batch_size % *run.batch_size == 0) {
        run.devices = *run.global_batch_size / *run.batch_size;
      }
      ranks_ = devices.count > 0 && (devices.horovod || run.devices > devices.count)
                   ? std::min<std::int64_t>(*run.devices, 100'000)
                   : 0;
    } else if (const auto optimizer = value_after(line, "Optimizer:")) {
      run.optimizer = first_word(*optimizer);
    } else if (const auto update = value_after(line, "Variables:")) {
      run.variable_update = first_word(*update);
    } else if (const auto precision = value_after(line, "Precision:")) {
      run.precision = first_word(*precision);
    }
  }

  void read_step(std::string_view rest) {
    if (runs_.empty()) start({});
    const std::string loss = step_loss(rest);
    if (const auto value = parse_number(loss)) {
      if (!runs_.back().rate) runs_.back().final_loss = value;
    } else if (is_not_finite(loss) && !std::exchange(diverged_, true)) {
      set(Status::kDiverged, fmt::format("the loss is {} on line {}", loss, number_));
    }
  }

  void read_total(std::string_view text) {
    // A bare total after a finished run is that of another rank, if there are ranks.
    if (runs_.empty() || (runs_.back().rate && runs_.back().model.empty())) start({});
    if (runs_.back().rate) return;
    const std::string word = first_word(text);
    runs_.back().rate = parse_number(word);
    if (diverged_) return;
    runs_.back().rate > 0
        ? set(Status::kOk, "")
        : set(Status::kFailed, fmt::format("the total on line {} is {}", number_, quote(word)));
  }

  void remember(const Flags& flags) {
    if (commands_.size() < 1000) commands_.push_back(flags);
  }

  /// A job script that is echoed holds the commands of all its runs, so they must agree.
  void apply_commands() {
    std::set<std::string> precisions;
    for (const Flags& flags : commands_) {
      if (value_or(flags, "model", "trivial") == runs_.back().model)
        precisions.insert(precision_of(flags));
    }
    if (precisions.size() == 1) runs_.back().precision = *precisions.begin();
  }

  /// `time -v` prints after the command. If that gave no header, this is all there is of it.
  void read_timed(std::string_view command) {
    const auto flags = command_flags(command);
    if (!flags) {
      timing_ = !runs_.empty() && !timed_;
      timed_ = true;
      return;
    }
    const std::string model = value_or(*flags, "model", "trivial");
    if (runs_.empty() || timed_ || (runs_.back().model != model && !runs_.back().model.empty())) {
      LoggedRun& run = start({.model = model, .device = to_lower(value_or(*flags, "device", ""))});
      run.batch_size = whole_number(value_or(*flags, "batch_size", ""));
      if (trouble_) set(trouble_->first, trouble_->second);
    }
    runs_.back().precision = precision_of(*flags);
    timing_ = timed_ = true;
    trouble_.reset();
  }

  void read_times(std::string_view line) {
    LoggedRun& run = runs_.back();
    if (!timing_) return;
    if (const auto wall = after(line, "(h:mm:ss or m:ss):")) {
      run.wall_seconds = clock_seconds(first_word(*wall));
    } else if (const auto memory = after(line, "Maximum resident set size (kbytes):")) {
      if (const auto kilobytes = parse_number(first_word(*memory)))
        run.peak_memory_mb = *kilobytes / 1024;
    } else if (const auto code = after(line, "Exit status:")) {
      timing_ = false;
      if (first_word(*code) != "0" && run.status == Status::kIncomplete) {
        set(Status::kFailed, "it exited with status " + first_word(*code));
      }
    }
  }

  /// Errors count only while there is no total: many are harmless.
  void read_trouble(std::string_view line) {
    const auto status = trouble(line);
    if (!status) return;
    const std::string reason = fmt::format("line {}: {}", number_, quote(trim(line)));
    const auto outranks = [&](Status old) {
      return old == Status::kIncomplete || (old == Status::kFailed && *status != old);
    };
    if (!trouble_ || outranks(trouble_->first)) trouble_ = {*status, reason};
    if (!timed_ && !runs_.back().rate && outranks(runs_.back().status)) set(*status, reason);
  }

  void set(Status status, std::string reason) {
    runs_.back().status = status;
    runs_.back().reason = std::move(reason);
  }

  std::vector<LoggedRun> runs_;
  LoggedRun staged_;
  std::vector<Flags> commands_;
  std::set<std::string> gpu_names_;
  std::string run_gpu_;
  std::optional<std::pair<Status, std::string>> trouble_;  ///< since the last `time -v` block
  std::int64_t number_ = 0;
  std::int64_t model_line_ = 0;
  std::int64_t header_line_ = 0;
  std::int64_t headers_ = 0;
  std::int64_t ranks_ = 0;
  bool timed_ = false;
  bool timing_ = false;
  bool diverged_ = false;
};

}  // namespace

std::vector<LoggedRun> read_tf_log(const fs::path& path) {
  LogReader reader;
  for_each_line(path,
                [&](std::string_view line, std::int64_t number) { reader.read(line, number); });
  return reader.finish();
}

}  // namespace cnnbench
