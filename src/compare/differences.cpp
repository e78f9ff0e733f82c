#include "compare/differences.hpp"

#include <set>

#include "base/files.hpp"
#include "report/results.hpp"

namespace cnnbench {
namespace {

/// One side, with what its worker and its preflight saw.
struct Side {
  Side(const Json& own, std::string side_name)
      : result(own), name(std::move(side_name)), engine(own.value("preflight", Json::object())) {
    if (own.at("runs").empty()) return;
    const Json& run = own.at("runs").back();
    engine.update(run.at("provenance").at("engine"));
    host = run.at("provenance").at("host");
    kinds = run.value("seconds_by_kind", Json::object());
  }

  const Json& result;
  std::string name;
  Json engine;
  Json host = Json::object();
  Json kinds = Json::object();
};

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
    busy_cores();
    const bool one_engine =
        field_text(base_.result, "engine") == field_text(other_.result, "engine");
    for (const char* key : {"compiled", "onednn", "version", "layout", "build"}) {
      if (one_engine) compare(key, base_.engine, other_.engine);
    }
    lists("libraries");
    variables();
    for (const char* key : {"governor", "clock_limit_khz", "huge_pages", "microcode", "kernel"})
      compare(key, base_.host, other_.host);
    if (one_engine) lists("conda_packages");
    compare("program", base_.engine, other_.engine);
    compare("host", base_.result, other_.result);
    return found_;
  }

 private:
  void compare(const std::string& key, const Json& ours, const Json& theirs) {
    const std::string a = field_text(ours, key);
    const std::string b = field_text(theirs, key);
    if (!a.empty() && !b.empty()) note(key, a, b);
  }

  void note(const std::string& key, const std::string& a, const std::string& b) {
    if (a != b)
      found_.push_back(
          {key, a, b,
           fmt::format("{}: {} has {}, and {} has {}", key, other_.name, b, base_.name, a)});
  }

  void instruction_sets() {
    const std::size_t before = found_.size();
    compare("instruction_set", base_.engine, other_.engine);
    if (found_.size() == before) return;
    for (const Side* side : {&base_, &other_}) {
      const std::string used = field_text(side->engine, "instruction_set");
      const std::string best = field_text(side->host, "instruction_set");
      if (!best.empty() && used != best)
        found_.back().text =
            fmt::format("{} dispatches {} on a CPU that has {}", side->name, used, best);
    }
  }

  void busy_cores() {
    const Json a = base_.result.value("cores_busy", Json());
    const Json b = other_.result.value("cores_busy", Json());
    if (a.is_number() && b.is_number() &&
        std::abs(std::log(a.get<double>() / b.get<double>())) > 0.15) {
      compare("cores_busy", base_.result, other_.result);
    }
  }

  /// Names what only one side has. A library counts as the same wherever it lies.
  void lists(const char* key) {
    if (!base_.engine.contains(key) || !other_.engine.contains(key)) return;
    const auto only = [&](const Side& side, const Side& opposite) {
      constexpr std::size_t kMostShown = 6;
      std::set<std::string> names;
      for (const std::string item : side.engine[key]) names.insert(fs::path(item).filename());
      for (const std::string item : opposite.engine[key]) names.erase(fs::path(item).filename());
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
    if (!base_.engine.contains("variables") || !other_.engine.contains("variables")) return;
    Json all = base_.engine["variables"];
    all.update(other_.engine["variables"]);
    for (const auto& entry : all.items()) {
      note(entry.key(), base_.engine["variables"].value(entry.key(), "no value"),
           other_.engine["variables"].value(entry.key(), "no value"));
    }
  }

  Side base_;
  Side other_;
  std::vector<Difference> found_;
};

}  // namespace

std::vector<Difference> find_differences(const Pair& pair) { return Differ(pair).run(); }

std::vector<std::pair<std::string, double>> extra_seconds_by_kind(const Pair& pair) {
  const Side base(*pair.base, "");
  const Side other(*pair.other, "");
  std::vector<std::pair<std::string, double>> extra;
  if (base.kinds.empty()) return extra;
  for (const auto& entry : other.kinds.items())
    extra.emplace_back(entry.key(),
                       entry.value().get<double>() - base.kinds.value(entry.key(), 0.0));
  std::ranges::sort(extra, std::greater{},
                    [](const auto& entry) { return std::abs(entry.second); });
  return extra;
}

}  // namespace cnnbench
