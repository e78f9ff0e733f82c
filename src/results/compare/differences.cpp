#include "results/compare/differences.hpp"

#include <set>

#include "base/files.hpp"
#include "schema/fields.hpp"

namespace cnnbench {
namespace {

/// One side, with what its worker and its preflight saw.
struct Side {
  Side(const Result& own, std::string side_name)
      : result(own), name(std::move(side_name)), engine(own.preflight) {
    if (own.runs.empty()) return;
    engine.update(own.runs.back().provenance.engine);
    host = own.runs.back().provenance.host;
    if (!own.runs.back().gpus.empty()) gpu = own.runs.back().gpus.data();
  }

  const Result& result;
  std::string name;
  Facts engine;
  Facts host;
  const GpuUse* gpu = nullptr;
};

/// Releases without this column never split a batch.
std::string numa_parts(const Result& result) {
  const bool could_split = result.engine == "native" && result.device == "cpu" && !result.imported;
  return could_split ? std::to_string(result.numa_parts.value_or(1)) : "";
}

class Differ {
 public:
  explicit Differ(const Pair& pair)
      : base_(*pair.base, pair.base_name), other_(*pair.other, pair.other_name) {}

  std::vector<Difference> run() {
    for (const char* key : {"mode", "device", "device_name", "device_count", "precision"})
      compare(key, base_.result, other_.result);
    instruction_sets();
    for (const char* key : {"engine", "kernels", "batch_size", "ranks", "intra_threads",
                            "inter_threads", "optimizer"}) {
      compare(key, base_.result, other_.result);
    }
    note("numa_parts", numa_parts(base_.result), numa_parts(other_.result));
    busy_cores();
    const bool one_engine = base_.result.engine == other_.result.engine;
    for (const char* key : {"compiled", "onednn", "version", "layout", "build", "cuda", "cudnn",
                            "cublas", "nccl", "hip", "miopen", "xpu", "python"}) {
      if (one_engine) compare(key, base_.engine, other_.engine);
    }
    lists("libraries");
    variables();
    for (const char* key : {"cuda_driver", "gpu_driver"}) compare(key, base_.engine, other_.engine);
    gpus();
    hosts();
    if (one_engine) lists("conda_packages");
    compare("program", base_.engine, other_.engine);
    compare("host", base_.result, other_.result);
    return found_;
  }

 private:
  void compare(const std::string& key, const Result& ours, const Result& theirs) {
    note(key, field_text(ours, key), field_text(theirs, key));
  }

  void compare(const std::string& key, const Facts& ours, const Facts& theirs) {
    note(key, ours.text(key), theirs.text(key));
  }

  /// An empty value is unknown, unless `known` says otherwise.
  void note(const std::string& key, const std::string& a, const std::string& b,
            bool known = false) {
    if (a != b && (known || (!a.empty() && !b.empty())))
      found_.push_back(
          {key, a, b,
           fmt::format("{}: {} has {}, and {} has {}", key, other_.name, b, base_.name, a)});
  }

  void instruction_sets() {
    const std::size_t before = found_.size();
    compare("instruction_set", base_.engine, other_.engine);
    if (found_.size() == before) return;
    for (const Side* side : {&base_, &other_}) {
      const std::string used = side->engine.text("instruction_set");
      const std::string best = side->host.text("instruction_set");
      if (!best.empty() && used != best)
        found_.back().text =
            fmt::format("{} dispatches {} on a CPU that has {}", side->name, used, best);
    }
  }

  void busy_cores() {
    const auto a = base_.result.cores_busy;
    const auto b = other_.result.cores_busy;
    if (a && b && std::abs(std::log(*a / *b)) > 0.15) {
      compare("cores_busy", base_.result, other_.result);
    }
  }

  void gpus() {
    if (base_.gpu == nullptr || other_.gpu == nullptr) return;
    const auto ours = decoded<Facts>(encode(*base_.gpu));
    const auto theirs = decoded<Facts>(encode(*other_.gpu));
    for (const char* key : {"power_limit_watts", "pcie_max_generation", "pcie_width", "nvlinks"})
      compare(key, ours, theirs);
    if (base_.host.find("nvidia_driver") == nullptr) compare("driver", ours, theirs);
  }

  /// All of the host's facts, but for those that differ in every run or are compared already.
  void hosts() {
    static const std::set<std::string> kPassed{"name",       "clock_mhz",      "slurm_job_id",
                                               "slurm_node", "switches",       "cpu_family",
                                               "cpu_model",  "instruction_set"};
    const bool cpu_is_device = base_.result.device == "cpu" && other_.result.device == "cpu";
    for (const auto& [key, value] : base_.host) {
      if (!kPassed.contains(key) && (key != "cpu" || !cpu_is_device))
        compare(key, base_.host, other_.host);
    }
  }

  /// Names what only one side has. A library counts as the same wherever it lies.
  void lists(const char* key) {
    if (!both_have(key)) return;
    const auto only = [&](const Side& side, const Side& opposite) {
      constexpr std::size_t kMostShown = 6;
      std::set<std::string> names;
      for (const std::string& item : side.engine.list(key)) names.insert(fs::path(item).filename());
      for (const std::string& item : opposite.engine.list(key))
        names.erase(fs::path(item).filename());
      std::vector<std::string> shown(names.begin(), names.end());
      if (shown.size() > kMostShown) {
        shown.resize(kMostShown);
        shown.push_back(fmt::format("{} more", names.size() - kMostShown));
      }
      return shown.empty() ? "no others" : join(shown, ", ");
    };
    note(key, only(base_, other_), only(other_, base_));
  }

  void variables() {
    if (!both_have("variables")) return;
    const Facts ours = base_.engine.group("variables");
    const Facts theirs = other_.engine.group("variables");
    Facts all = ours;
    all.update(theirs);
    for (const auto& [name, value] : all) {
      note(name, ours.get<std::string>(name).value_or("no value"),
           theirs.get<std::string>(name).value_or("no value"), true);
    }
  }

  bool both_have(const char* key) const {
    return base_.engine.find(key) != nullptr && other_.engine.find(key) != nullptr;
  }

  Side base_;
  Side other_;
  std::vector<Difference> found_;
};

/// One kernel may give both gradients of a depthwise convolution, where the other side has two.
ByName<double> comparable_kinds(const Result& result, const Result& other) {
  constexpr auto kBoth = "depthwise_conv_gradient";
  ByName<double> kinds = result.runs.back().seconds_by_kind;
  if (other.runs.back().seconds_by_kind.find(kBoth) == nullptr) return kinds;
  for (const char* kind : {"depthwise_conv_input_gradient", "depthwise_conv_weight_gradient"}) {
    if (kinds.find(kind) == nullptr) continue;
    kinds.set(kBoth, *kinds.find(kind) + (kinds.find(kBoth) != nullptr ? *kinds.find(kBoth) : 0));
    kinds.remove(kind);
  }
  return kinds;
}

}  // namespace

std::vector<Difference> find_differences(const Pair& pair) { return Differ(pair).run(); }

std::vector<std::pair<std::string, double>> extra_seconds_by_kind(const Pair& pair) {
  if (pair.base->runs.empty() || pair.other->runs.empty()) return {};
  const ByName<double> base = comparable_kinds(*pair.base, *pair.other);
  if (base.empty()) return {};
  std::vector<std::pair<std::string, double>> extra = comparable_kinds(*pair.other, *pair.base);
  for (auto& [kind, seconds] : extra) seconds -= base.find(kind) != nullptr ? *base.find(kind) : 0;
  std::ranges::sort(extra, std::greater{},
                    [](const auto& entry) { return std::abs(entry.second); });
  return extra;
}

}  // namespace cnnbench
