#include "cli/train/request.hpp"

#include <ranges>

#include "base/fold.hpp"
#include "base/units.hpp"
#include "cli/flag_values.hpp"
#include "cli/train/absl_flags.hpp"
#include "cli/train/foreign_flags.hpp"
#include "cli/train/model_choice.hpp"
#include "run/matrix/keys.hpp"
#include "run/matrix/network.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

constexpr int kMostSteps = 100'000'000;

const std::vector<Option> kOwnFlags{
    flag_with("model", "NAME", "One of `cnnbench models`, or a graph file (default: trivial)"),
    flag_with("data_name", "imagenet|cifar10",
              "Sets the models' sizes, and the images in an epoch (default: the model's)"),
    flag_with("batch_size", "N", "For each GPU or rank (default, or 0: the model's usual size)"),
    flag_with("num_epochs", "NUMBER", "Passes over --data_name, in place of --num_batches"),
    flag_with("device", choices_of<Device>(), "What trains (default: a GPU if there is one)"),
    flag_with("num_gpus", "N", "The GPUs of this node that train together (default: 1)"),
    flag_with("variable_update", choices_of<VariableUpdate>(),
              "How gradients are shared. horovod joins the processes of mpirun or srun (default: "
              "replicated)"),
    flag_with(
        "rendezvous_dir", "DIR",
        "A folder that all those processes see (default: the current one, or on one node $TMPDIR)"),
    flag_with("num_intra_threads", "N", "Threads in each pool (default: all cores)"),
    flag_with("num_inter_threads", "N", "Pools (default: 1)"),
    {"use_fp16", kSwitch, "The same as --precision=fp16"},
    {"forward_only", kSwitch, "Inference: no gradients and no update"},
    flag_with("learning_rate", "NUMBER", "The older name of --init_learning_rate"),
    flag_with("display_every", "N", "Steps between lines (default: 10)"),
    {"print_training_accuracy", kSwitch, "Add the batch's top-1 and top-5 accuracy to each line"},
    {"profile", kSwitch, "Print each operation's time and speed, and write a trace"},
    flag_with("trace_file", "FILE", "Profile, and write the trace to this file")};

Option flag_of_setting(const Setting& setting) {
  const std::string initial = setting.show({});
  if (initial == "false") return {setting.flag, kSwitch, setting.meaning};
  const std::string choices = replace_all(setting.values, ", ", "|");
  if (choices.find(' ') == std::string::npos)
    return flag_with(setting.flag, choices,
                     fmt::format("{} (default: {})", setting.meaning, initial));
  return flag_with(
      setting.flag, setting.values.starts_with("a path") ? "PATH" : "NUMBER",
      fmt::format("{} Values: {} (default: {})", setting.meaning, setting.values, initial));
}

bool has_plain_flag(const Setting& setting) {
  return !setting.flag.empty() && std::ranges::count(kOwnFlags, setting.flag, &Option::name) == 0;
}

std::vector<Option> all_known_flags() {
  std::vector<Option> known = train_options();
  for (const ForeignFlag& flag : foreign_flags()) known.push_back(flag.option);
  return known;
}

class RequestReader {
 public:
  RequestReader(const std::vector<std::string>& words, const Machine& machine,
                const std::optional<OuterLaunch>& launch)
      : given_(read_absl_flags(words, all_known_flags())), machine_(machine), launch_(launch) {}

  TrainRequest read() {
    note_empty_flags();
    read_model();
    read_settings();
    read_mode();
    read_output();
    read_device();
    read_sharing();
    attempt([&] { check_data(); });
    attempt([&] { graph_of(cell_); });  // refuses a size that does not fit
    with("num_epochs", [&](const auto& text) { read_epochs(text); });
    answer_foreign_flags();
    if (!given_.problems.empty()) throw InputError("{}", join(given_.problems, "\n"));
    return request_;
  }

 private:
  /// An empty value leaves a flag unset.
  std::optional<std::string> value(std::string_view flag) const {
    const std::string* text = given_.values.find(flag);
    return text != nullptr && !text->empty() ? std::optional(*text) : std::nullopt;
  }
  bool on(std::string_view flag) const { return value(flag) == "true"; }

  /// A problem is kept for the end, and its flag stays at its default meanwhile.
  void attempt(const std::function<void()>& step, std::string_view flag = "") {
    try {
      step();
    } catch (const InputError& error) {
      const std::string what = error.what();
      const bool named = flag.empty() || what.starts_with("--");
      given_.problems.push_back(named ? what : fmt::format("--{}: {}", flag, what));
    }
  }
  void with(std::string_view flag, const std::function<void(const std::string&)>& use) {
    if (const auto text = value(flag)) attempt([&] { use(*text); }, flag);
  }
  int integer(const std::string& flag, int absent, int least, int most) {
    with(flag, [&](const auto& text) { absent = read_integer("--" + flag, text, least, most); });
    return absent;
  }
  void note_idle(std::string_view flag, std::string_view reason) {
    request_.notes.push_back(fmt::format("--{} has no effect: {}", flag, reason));
  }

  void note_empty_flags() {
    for (const Option& option : train_options()) {
      if (given_.values.find(option.name) != nullptr && !value(option.name))
        request_.notes.push_back(fmt::format("--{} is empty, so it has its default", option.name));
    }
  }

  void read_model() {
    choose_model(cell_, "trivial");
    request_.data = find_named_data("imagenet");
    std::optional<NamedData> named;
    with("data_name", [&](const auto& text) { named = find_named_data(text); });
    attempt([&] {
      request_.data = choose_model_for(cell_, value("model").value_or("trivial"), named);
    });
    cell_.recipe.batch_size = default_batch(cell_);
    with("batch_size", [&](const auto& text) {
      if (parse_integer(text) != 0)
        cell_.recipe.batch_size = read_integer("--batch_size", text, 1, kMostSteps);
    });
  }

  void read_settings() {
    with("learning_rate",
         [&](const auto& text) { find_swept_key("learning_rate").set(cell_, text); });
    for (const Setting& setting : swept_keys() | std::views::filter(has_plain_flag)) {
      with(setting.flag, [&](const std::string& text) {
        // For these, tf_cnn_benchmarks takes 0 to mean its default.
        if ((setting.key == "num_batches" || setting.key == "readers") && parse_integer(text) == 0)
          return;
        if (const auto note = set_from_flag(setting, text, cell_)) request_.notes.push_back(*note);
      });
    }
  }

  void read_mode() {
    Recipe& recipe = cell_.recipe;
    if (on("forward_only")) recipe.mode = Mode::kForward;
    if (!on("use_fp16")) return;
    if (value("precision") && recipe.precision != Precision::kFp16)
      given_.problems.push_back("--use_fp16 contradicts --precision=" + name_of(recipe.precision));
    recipe.precision = Precision::kFp16;
  }

  void read_output() {
    request_.display_every = integer("display_every", request_.display_every, 1, kMostSteps);
    request_.trace_file = value("trace_file").value_or("");
    request_.profiles = on("profile") || value("trace_file");
    if (!on("print_training_accuracy")) return;
    cell_.recipe.accuracy_every = request_.display_every;
    if (unit_of(cell_) == kTokensPerSecond) {
      given_.problems.push_back(fmt::format(
          "--print_training_accuracy: {} is a language model, which shows only its loss",
          cell_.model));
    }
  }

  void read_device() {
    DeviceChoice& choice = cell_.device;
    choice.device = machine_.gpus > 0 ? Device::kGpu : Device::kCpu;
    with("device", [&](const auto& text) { choice.device = parse_name<Device>(text); });
    const int gpus = integer("num_gpus", 1, 0, kMostThreads);
    const ThreadRequest threads{0, integer("num_intra_threads", 0, 0, kMostThreads),
                                integer("num_inter_threads", 0, 0, kMostThreads)};
    if (choice.device == Device::kGpu) {
      if (gpus == 0)
        given_.problems.emplace_back("--num_gpus=0 leaves no GPU to use; add --device=cpu");
      choice.gpus = std::max(1, gpus);
      for (const char* flag : {"num_intra_threads", "num_inter_threads"}) {
        if (value(flag)) note_idle(flag, "the device is a GPU");
      }
      return;
    }
    choice.threads = threads;
    if (!value("device"))
      request_.notes.emplace_back("No --device given and no GPU found: using the CPU");
    if (value("num_gpus")) note_idle("num_gpus", "the device is the CPU");
  }

  void read_sharing() {
    const std::optional<std::string> way = value("variable_update");
    request_.joins = launch_ && fold_name(way.value_or("")) == "horovod";
    request_.rendezvous_dir = value("rendezvous_dir").value_or("");
    if (request_.joins) {
      cell_.device.nodes = launch_->ranks;
      if (cell_.device.gpus > 1) {
        given_.problems.push_back(
            fmt::format("--num_gpus={}: under --variable_update=horovod each process has one GPU; "
                        "give {} the number",
                        cell_.device.gpus, launch_->launcher));
      }
    } else if (launch_) {
      request_.notes.push_back(fmt::format(
          "Each of the {} processes trains alone; --variable_update=horovod would join them",
          launch_->ranks));
    }
    if (!request_.joins && value("rendezvous_dir"))
      note_idle("rendezvous_dir", "no processes are joined");
    if (cell_.device.ranks() > 1) {
      with("variable_update",
           [&](const auto& text) { find_swept_key("variable_update").set(cell_, text); });
    } else if (way) {
      note_idle("variable_update", "one device holds all parameters");
    }
  }

  void check_data() const {
    if (cell_.data.empty()) return;
    if (unit_of(cell_) == kTokensPerSecond)
      throw InputError("--data_dir: {} is a language model, which trains on synthetic tokens",
                       cell_.model);
    if (!fs::exists(expand_path(cell_.data)))
      throw InputError("--data_dir: {} does not exist", quote(cell_.data));
  }

  void read_epochs(const std::string& text) {
    const double epochs = read_number("--num_epochs", text, 0, 1e6);
    if (epochs == 0) return;
    if (value("num_batches") && parse_integer(*value("num_batches")) != 0)
      throw InputError("--num_epochs and --num_batches both say how long to train; give only one");
    if (unit_of(cell_) == kTokensPerSecond)
      throw InputError("{} is a language model, which has no epochs; use --num_batches",
                       cell_.model);
    // The last batch counts even if it is not full, as in tf_cnn_benchmarks.
    const auto images =
        std::max<std::int64_t>(1, static_cast<std::int64_t>(epochs * request_.data.images));
    const std::int64_t steps =
        divide_up(images, std::int64_t{cell_.recipe.batch_size} * cell_.device.ranks());
    if (steps > kMostSteps)
      throw InputError("{} epochs are {} batches, and the most is {}", text, steps, kMostSteps);
    cell_.num_batches = static_cast<int>(steps);
    request_.notes.push_back(
        fmt::format("--num_epochs={} is {} batches, with {}'s {} images in an epoch", epochs, steps,
                    request_.data.name, request_.data.images));
  }

  void answer_foreign_flags() {
    for (const ForeignFlag& flag : foreign_flags()) {
      const auto& name = flag.option.name;
      const std::string* text = given_.values.find(name);
      if (text != nullptr && flag.changes_work(*text, cell_)) {
        given_.problems.push_back(
            fmt::format("--{} is {}, which would change the work that is measured, but {}; {}",
                        name, quote(*text), flag.option.help, flag.instead));
      } else if (text != nullptr) {
        note_idle(name, flag.option.help);
      }
    }
  }

  GivenFlags given_;
  const Machine& machine_;
  const std::optional<OuterLaunch>& launch_;
  TrainRequest request_;
  Cell& cell_ = request_.cell;
};

}  // namespace

std::vector<Option> train_options() {
  std::vector<Option> options = kOwnFlags;
  for (const Setting& setting : swept_keys() | std::views::filter(has_plain_flag))
    options.push_back(flag_of_setting(setting));
  return options;
}

TrainRequest read_train_request(const std::vector<std::string>& words, const Machine& machine,
                                const std::optional<OuterLaunch>& launch) {
  return RequestReader(words, machine, launch).read();
}

}  // namespace cnnbench
