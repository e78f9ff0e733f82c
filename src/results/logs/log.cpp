#include "results/logs/log.hpp"

#include <set>

#include "base/lines.hpp"
#include "base/units.hpp"
#include "results/logs/horovod_lines.hpp"
#include "results/logs/launcher_lines.hpp"
#include "results/logs/rank_blocks.hpp"
#include "results/logs/tf_lines.hpp"

namespace cnnbench {
namespace {

using namespace tf_lines;

void set(LoggedRun& run, Status status, std::string reason) {
  run.status = status;
  run.reason = std::move(reason);
}

/// These scripts print the batch of one device, and always train on random images.
void make_synthetic_benchmark(LoggedRun& run, const horovod_lines::Size& size) {
  if (!run.is_synthetic_benchmark && run.global_batch_size) run.batch_size = run.global_batch_size;
  run.is_synthetic_benchmark = true;
  run.framework = run.precision = "";
  run.data = "synthetic";
  run.mode = "training";
  run.variable_update = "horovod";
  run.device = size.device;
  run.devices = size.count;
  if (run.batch_size) run.global_batch_size = *run.batch_size * size.count;
}

class LogReader {
 public:
  void read(std::string_view line, std::int64_t number) {
    number_ = number;
    if (!trim(line).empty()) total_may_be_cut_ = false;
    launched_ = launched_ || launcher_lines::is_launch(line);
    if (const auto total = value_after(line, "total images/sec:")) return read_total(*total);
    if (const auto total = horovod_lines::total(line))
      return read_total(total->figures, total->size);
    if (const auto step = after(line, "images/sec:")) return read_step(*step);
    if (horovod_lines::is_iteration(line)) return read_iteration();
    if (const auto command = after(line, "Command being timed:")) return read_timed(*command);
    if (const auto flags = command_flags(line)) return remember(*flags);
    if (const auto batch = value_after(line, "Batch size:"))
      return begin_run(*batch, launcher_lines::rank_label(line));
    stage_header(line);
    if (blocks_.empty()) return;
    if (is_near(header_line_)) read_header(line);
    read_times(line);
    read_trouble(line);
  }

  std::vector<LoggedRun> finish() {
    if (total_may_be_cut_ && run().status == Status::kOk) {
      run().rate.reset();
      set(run(), Status::kIncomplete, "the log ends in the middle of its total");
    }
    // What reads as a label beyond the last rank is something else, such as a line's number.
    for (RankBlock& own : blocks_)
      std::erase_if(own.labels, [&](std::int64_t rank) { return rank >= own.printing_ranks; });
    return join_rank_blocks(blocks_);
  }

 private:
  static constexpr std::int64_t kHeaderLines = 40;

  RankBlock& block() { return blocks_.back(); }
  LoggedRun& run() { return blocks_.back().run; }

  bool is_tf_cnn_run() { return block().headers > 0 && batch_is_global_; }

  bool is_near(std::int64_t line) const {
    return number_ - line <= kHeaderLines * std::max<std::int64_t>(1, most_headers_);
  }

  /// These come before the batch size. Alone they start nothing: `lscpu` prints a `Model:` too.
  void stage_header(std::string_view line) {
    if (const auto model = value_after(line, "Model:")) {
      staged_.model = first_word(*model);
      model_line_ = number_;
    } else if (const auto version = value_after(line, "TensorFlow:")) {
      staged_.framework = "TensorFlow " + first_word(*version);
    } else if (const auto data = value_after(line, "Dataset:")) {
      staged_.data = after(*data, "synthetic") ? "synthetic" : "real";
      staged_.on_cifar = data->starts_with("cifar10");
    } else if (const auto mode = value_after(line, "Mode:")) {
      staged_.mode = mode_name(*mode);
    } else if (const auto name = gpu_name(line); name && gpu_names_.size() < 100) {
      gpu_names_.insert(*name);
    }
  }

  void begin_run(std::string_view batch, std::optional<std::int64_t> rank) {
    if (model_line_ == 0 || !is_near(model_line_)) return;
    const auto global = whole_number(first_word(batch));
    const bool fresh = !blocks_.empty() && run().model == staged_.model &&
                       run().global_batch_size == global && !run().rate && timings_ == 0 &&
                       !launched_;
    // Every Horovod rank prints the header. They may interleave, before the first has named them.
    const bool another_rank = fresh && (block().headers < most_headers_ ||
                                        (!run().devices && number_ - header_line_ < kHeaderLines));
    header_line_ = number_;
    if (!another_rank) {
      start(staged_).global_batch_size = global;
      batch_is_global_ = after(batch, "global").has_value();
      apply_commands();
    }
    ++block().headers;
    if (rank) block().labels.insert(*rank);
    commands_.clear();
    gpu_names_.clear();
  }

  LoggedRun& start(LoggedRun next) {
    next.line = number_;
    most_headers_ = timings_ = 0;
    run_gpu_ = gpu_names_.size() == 1 ? *gpu_names_.begin() : "";
    blocks_.push_back(
        {.run = std::move(next), .follows_a_launch = std::exchange(launched_, false)});
    return run();
  }

  /// In an excerpt, only an echoed command can say what ran.
  void start_without_header() {
    start({});
    if (commands_.size() == 1) {
      const std::string model = value_or(commands_[0], "model", "");
      if (model.find('$') == std::string::npos) run().model = model;
      run().batch_size = whole_number(value_or(commands_[0], "batch_size", ""));
      apply_commands();
    }
    commands_.clear();
  }

  void read_header(std::string_view line) {
    LoggedRun& own = run();
    if (const std::size_t at = line.find(" per device");
        at != std::string::npos && !own.batch_size) {
      const std::string_view before = line.substr(0, at);
      own.batch_size = whole_number(before.substr(before.find_last_not_of("0123456789.") + 1));
    } else if (const auto size = horovod_lines::job_size(line)) {
      if (!batch_is_global_ && !own.devices && block().headers > 0) read_size(*size);
    } else if (const auto count = value_after(line, "Num batches:")) {
      own.num_batches = whole_number(first_word(*count));
    } else if (const auto list = value_after(line, "Devices:"); list && list->starts_with('[')) {
      read_device_list(list->substr(0, list->find(']')));
    } else if (const auto optimizer = value_after(line, "Optimizer:")) {
      own.optimizer = first_word(*optimizer);
    } else if (const auto update = value_after(line, "Variables:")) {
      own.variable_update = first_word(*update);
    } else if (const auto precision = value_after(line, "Precision:")) {
      own.precision = first_word(*precision);
      block().printing_ranks = 1;  // only `cnnbench train` prints this, and once for all ranks
    }
  }

  /// Processes that were started without Horovod's MPI each take themselves for rank 0.
  void read_size(const horovod_lines::Size& size) {
    make_synthetic_benchmark(run(), size);
    const std::int64_t processes = std::exchange(block().headers, 1);
    for (std::int64_t other = 1; other < processes; ++other) blocks_.push_back(RankBlock(block()));
  }

  void read_device_list(std::string_view list) {
    LoggedRun& own = run();
    const Devices devices = read_devices(list);
    own.device = devices.kind;
    if (devices.count == 0) return;
    if (own.device == "gpu") own.device_name = run_gpu_;
    std::int64_t all = devices.count;
    // Under a parameter server the list holds only this worker's devices.
    if (own.batch_size && own.global_batch_size && *own.global_batch_size % *own.batch_size == 0)
      all = *own.global_batch_size / *own.batch_size;
    own.devices = all;
    block().printing_ranks =
        devices.horovod ? devices.count : std::max<std::int64_t>(1, all / devices.count);
    most_headers_ =
        devices.horovod || all > devices.count ? std::min<std::int64_t>(all, 100'000) : 0;
  }

  void read_step(std::string_view rest) {
    if (blocks_.empty()) start_without_header();
    block().has_steps = true;
    const std::string loss = step_loss(rest);
    if (const auto value = parse_number(loss)) {
      if (!run().rate) run().final_loss = value;
    } else if (is_not_finite(loss) && run().status != Status::kDiverged) {
      set(run(), Status::kDiverged, fmt::format("the loss is {} on line {}", loss, number_));
    }
  }

  void read_iteration() {
    if (blocks_.empty() || is_tf_cnn_run() || (run().rate && rival() == nullptr))
      start_without_header();
    block().has_steps = true;
  }

  /// An earlier run that had only just started when the last one did, and still has no total.
  RankBlock* rival() {
    for (auto own = blocks_.rbegin(); own + 1 != blocks_.rend() && !own->follows_a_launch;) {
      ++own;
      if (own->has_steps || own->headers == 0) break;
      if (own->run.status == Status::kIncomplete && own->totals == 0) return &*own;
    }
    return nullptr;
  }

  void read_total(std::string_view text, const std::optional<horovod_lines::Size>& size = {}) {
    const bool is_echo = !printed_totals_.emplace(text).second;
    if (blocks_.empty() || (run().rate && run().model.empty()) || (size && is_tf_cnn_run())) {
      start_without_header();
    } else if (run().rate) {
      const auto rate = parse_number(first_word(text));
      if (block().printing_ranks > 1 && rate && totals_agree(*run().rate, *rate)) {
        ++block().totals;
        return;
      }
      if (is_echo) return;  // as when a job ends by searching its own output
      if (RankBlock* other = rival()) return share_with(*other, text);
      if (!size && commands_.empty()) return note_other_total(text);
      start_without_header();
    }
    if (size) finish_synthetic_benchmark(*size);
    take_total(block(), text);
    // tf_cnn_benchmarks prints two decimals, and a rule after them.
    total_may_be_cut_ = !run().framework.empty() && text.find('.') == std::string::npos;
  }

  void take_total(RankBlock& own, std::string_view text) const {
    const std::string word = first_word(text.substr(0, text.find("+-")));
    ++own.totals;
    own.run.rate = parse_number(word);
    if (own.run.status == Status::kDiverged) return;
    own.run.rate > 0 ? set(own.run, Status::kOk, "")
                     : set(own.run, Status::kFailed,
                           fmt::format("the total on line {} is {}", number_, quote(word)));
  }

  /// Of runs that print at the same time, nothing says which total is whose.
  void share_with(RankBlock& other, std::string_view text) {
    if (run().status == Status::kDiverged) set(other.run, run().status, run().reason);
    take_total(other, text);
    if (other.run.has_the_header_of(run())) return;
    for (LoggedRun* own : {&other.run, &run()}) {
      set(*own, Status::kFailed,
          fmt::format("the runs of lines {} and {} print at the same time, so their totals cannot "
                      "be told apart",
                      other.run.line, run().line));
    }
  }

  void note_other_total(std::string_view text) {
    if (!run().warnings.empty()) return;
    run().warnings.push_back(
        fmt::format("another total: line {} gives {} with no header of its own, so it was left out",
                    number_, quote(first_word(text))));
  }

  void finish_synthetic_benchmark(const horovod_lines::Size& size) {
    if (run().devices && run().devices != size.count) {
      run().warnings.push_back(fmt::format("elastic: the job started on {} devices and ended on {}",
                                           *run().devices, size.count));
    }
    make_synthetic_benchmark(run(), size);
    // TensorFlow names the GPUs before the header or after it, depending on the script.
    if (size.device == "gpu")
      run().device_name = gpu_names_.size() == 1 ? *gpu_names_.begin() : run_gpu_;
    gpu_names_.clear();
  }

  void remember(const Flags& flags) {
    if (commands_.size() < 1000) commands_.push_back(flags);
  }

  /// A job script that is echoed holds the commands of all its runs, so they must agree.
  void apply_commands() {
    std::set<std::string> precisions;
    for (const Flags& flags : commands_) {
      if (value_or(flags, "model", "trivial") == run().model)
        precisions.insert(precision_of(flags));
    }
    if (precisions.size() == 1) run().precision = *precisions.begin();
  }

  /// `time -v` prints after the command. If that gave no header, this is all there is of it.
  void read_timed(std::string_view command) {
    const auto flags = command_flags(command);
    const bool of_one_rank = !blocks_.empty() && !launcher_lines::is_launch(command);
    const bool is_awaited =
        !blocks_.empty() && timings_ < (of_one_rank ? block().printing_ranks : 1);
    if (!flags || !after(command, "tf_cnn_benchmarks")) {
      timing_ = is_awaited;
      ++timings_;
      return;
    }
    const std::string model = value_or(*flags, "model", "trivial");
    if (!is_awaited || (run().model != model && !run().model.empty())) {
      start({.model = model, .device = to_lower(value_or(*flags, "device", ""))});
      run().batch_size = whole_number(value_or(*flags, "batch_size", ""));
      if (trouble_) set(run(), trouble_->first, trouble_->second);
    }
    run().precision = precision_of(*flags);
    timing_ = true;
    ++timings_;
    trouble_.reset();
  }

  void read_times(std::string_view line) {
    if (!timing_) return;
    if (const auto wall = after(line, "(h:mm:ss or m:ss):")) {
      raise_to(run().wall_seconds, clock_seconds(first_word(*wall)));
    } else if (const auto memory = after(line, "Maximum resident set size (kbytes):")) {
      if (const auto kilobytes = parse_number(first_word(*memory)))
        raise_to(run().peak_memory_mb, *kilobytes / 1024);
    } else if (const auto code = after(line, "Exit status:")) {
      timing_ = false;
      if (first_word(*code) != "0" && run().status == Status::kIncomplete)
        set(run(), Status::kFailed, "it exited with status " + first_word(*code));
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
    if (timings_ == 0 && !run().rate && outranks(run().status)) set(run(), *status, reason);
  }

  std::vector<RankBlock> blocks_;
  LoggedRun staged_;
  std::vector<Flags> commands_;
  std::set<std::string> gpu_names_;
  std::set<std::string> printed_totals_;
  std::string run_gpu_;
  std::optional<std::pair<Status, std::string>> trouble_;  ///< since the last `time -v` block
  std::int64_t number_ = 0;
  std::int64_t model_line_ = 0;
  std::int64_t header_line_ = 0;
  std::int64_t most_headers_ = 0;  ///< of a job with several processes
  std::int64_t timings_ = 0;       ///< the `time -v` blocks since the last run started
  bool timing_ = false;
  bool launched_ = false;
  bool batch_is_global_ = false;
  bool total_may_be_cut_ = false;
};

}  // namespace

std::vector<LoggedRun> read_log(const fs::path& path) {
  LogReader reader;
  for_each_line(path, [&](std::string_view line, std::int64_t number) {
    reader.read(without_colours(line), number);
  });
  return reader.finish();
}

}  // namespace cnnbench
