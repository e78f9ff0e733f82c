#include "run/launch/rank_runs.hpp"

#include "base/fold.hpp"
#include "run/launch/ending.hpp"
#include "run/launch/workload_findings.hpp"

namespace cnnbench {
namespace {

struct Unstored {
  std::vector<int> cpus{};
  std::optional<int> blames{};
  std::optional<Event> measured{};
  CNNBENCH_RECORD(cpus, blames, measured)
};

/// A sum over only some nodes, or over unlike meters, would mean nothing.
void add_power(std::optional<NodePower>& total, const std::optional<NodePower>& node) {
  if (total && node && total->source == node->source && total->with_memory == node->with_memory) {
    total->watts += node->watts;
  } else {
    total.reset();
  }
}

class Ranks {
 public:
  Ranks(const Cell& cell, const std::vector<Run>& runs) : cell_(cell), runs_(runs) {}

  Failure find_failure(std::vector<int> order) const {
    if (where([](const Run& run) { return run.status != Status::kOk; }).empty()) return {};
    // A hung rank is the idle one, since the others spin while they wait for it.
    if (const auto late = where([](const Run& run) { return run.status == Status::kTimeout; });
        !late.empty()) {
      const auto idle = [](const Run& run) { return run.idle_seconds.value_or(0); };
      return blame({static_cast<int>(std::ranges::max_element(runs_, {}, idle) - runs_.begin())},
                   late[0]);
    }
    for (int rank = 0; rank < count(); ++rank) order.push_back(rank);
    for (const int rank : order) {
      const Run& run = runs_.at(rank);
      const bool reported = !run.started.empty();
      if (reported && !run.blames && run.status != Status::kOk && run.status != Status::kIncomplete)
        return blame({rank}, rank);
    }
    return find_failure_by_others();
  }

  Failure find_disagreement() const {
    std::map<std::pair<std::string, int>, int> owners;
    for (int rank = 0; rank < count(); ++rank) {
      const Run& run = runs_[rank];
      for (const int cpu : cell_.device.device == Device::kCpu ? run.cpus : std::vector<int>{}) {
        const auto [owner, is_new] = owners.try_emplace({host(rank), cpu}, rank);
        if (!is_new) {
          return {{Status::kFailed, fmt::format("ranks {} and {} both ran on CPU {} of {}",
                                                owner->second, rank, cpu, host(rank))}};
        }
      }
      if (run.model && run.model->source_hash != runs_[0].model.value().source_hash)
        return {{Status::kFailed, name(rank) + " built another model than rank 0"}};
      if (run.step_seconds.empty() || cell_.recipe.mode == Mode::kInput || run.probe) continue;
      if (!run.communication) throw Error("rank {} reported no checksum of its weights", rank);
      if (run.communication->weights_checksum != runs_[0].communication->weights_checksum)
        return {{Status::kFailed, name(rank) + " ended with other weights than rank 0"}};
    }
    return {};
  }

  void add_up(Run& total) const {
    Json cards = total.provenance.engine.get<Json>("gpus").value_or(Json());
    for (int rank = 1; rank < count(); ++rank) {
      const Run& run = runs_[rank];
      if (total.input) add_input(*total.input, run.input.value());
      if (run.provenance.engine.text("device_name") != total.provenance.engine.text("device_name"))
        total.provenance.engine.set("mixed_devices", true);
      total.cores_busy += run.cores_busy;
      if (rank % cell_.device.ranks_on_node() == 0) add_power(total.power, run.power);
      total.gpus.insert(total.gpus.end(), run.gpus.begin(), run.gpus.end());
      for (const Json& card : run.provenance.engine.get<Json>("gpus").value_or(Json()))
        cards.push_back(card);
      total.peak_memory_mb = std::max(total.peak_memory_mb, run.peak_memory_mb);
      for (const std::string& warning : run.warnings) {
        if (std::ranges::count(runs_[0].warnings, warning) == 0)
          total.warnings.push_back(fmt::format("rank {}: {}", rank, warning));
      }
    }
    if (!cards.is_null()) total.provenance.engine.set("gpus", cards);
    if (constexpr std::size_t kMostWarnings = 20; total.warnings.size() > kMostWarnings) {
      const std::size_t more = total.warnings.size() - kMostWarnings;
      total.warnings.resize(kMostWarnings);
      total.warnings.push_back(fmt::format("{} more warnings are in the ranks' run.json", more));
    }
    const int pacer = cell_.toolchain.engine == Engine::kNative ? 0 : join_own_steps(total);
    for (int rank = 0; total.burn_in && rank < count(); ++rank) {
      if (rank != pacer)
        add_sensors(*total.burn_in, runs_[rank].burn_in.value(), cell_.device.device);
    }
    if (total.communication && total.communication->wait_seconds) add_waits(*total.communication);
    if (total.probe && total.probe->links) {
      for (int rank = 0; rank < count(); ++rank)
        total.probe->links->endpoints.push_back(endpoint(rank));
    }
  }

 private:
  int count() const { return static_cast<int>(runs_.size()); }

  std::vector<int> where(auto holds) const {
    std::vector<int> ranks;
    for (int rank = 0; rank < count(); ++rank) {
      if (holds(runs_[rank])) ranks.push_back(rank);
    }
    return ranks;
  }

  std::string host(int rank) const {
    return runs_[rank].provenance.host.get<std::string>("name").value_or("an unknown host");
  }

  std::string name(int rank) const {
    const std::vector<int> gpus = cell_.device.gpu_positions();
    return fmt::format("rank {} on {}{}", rank, host(rank),
                       gpus.empty() ? "" : fmt::format(" (GPU {})", gpus[rank % gpus.size()]));
  }

  Endpoint endpoint(int rank) const {
    const Facts& facts = runs_[rank].provenance.host;
    Endpoint end{.host = facts.get<std::string>("slurm_node").value_or(host(rank)),
                 .switches = facts.list("switches")};
    const std::vector<int> gpus = cell_.device.gpu_positions();
    end.name = cell_.device.ranks_on_node() == 1 ? end.host
               : gpus.empty()                    ? fmt::format("{}/rank{}", end.host, rank)
                              : fmt::format("{}/gpu{}", end.host, gpus[rank % gpus.size()]);
    return end;
  }

  /// With the status and the reason of `witness`.
  Failure blame(std::vector<int> culprits, int witness) const {
    constexpr std::size_t kMostNamed = 8;
    const std::size_t unnamed = culprits.size() - std::min(culprits.size(), kMostNamed);
    culprits.resize(culprits.size() - unnamed);
    std::string names = join(each(culprits, [&](int rank) { return name(rank); }), ", ");
    if (unnamed > 0) names += fmt::format(" and {} more", unnamed);
    const Run& run = runs_[witness];
    return {{run.status, names.empty() ? run.reason : names + ": " + run.reason}};
  }

  /// Where no rank has reported a fault of its own.
  Failure find_failure_by_others() const {
    std::map<int, int> witnesses;
    for (int rank = 0; rank < count(); ++rank) {
      const int blamed = runs_[rank].blames.value_or(-1);
      if (blamed >= 0 && blamed < count()) witnesses.emplace(blamed, rank);
    }
    if (!witnesses.empty())
      return blame(each(witnesses, [](const auto& entry) { return entry.first; }),
                   witnesses.begin()->second);
    const auto lost = where([](const Run& run) { return run.started.empty(); });
    if (!lost.empty()) return blame(lost, lost[0]);
    // Those that waited in vain all gave up at about the same time, so the rest were the cause.
    const auto waiting = where([](const Run& run) { return run.blames.has_value(); });
    const auto silent = where([](const Run& run) { return run.status == Status::kIncomplete; });
    return waiting.empty() ? blame({silent.at(0)}, silent[0]) : blame(silent, waiting[0]);
  }

  /// A runner's ranks do not stop to share their losses or keep in step. Returns the slowest, whose
  /// times count.
  int join_own_steps(Run& total) const {
    if (total.step_seconds.empty()) return 0;
    const auto slowest =
        std::ranges::max_element(runs_, {}, [](const Run& run) { return mean(run.step_seconds); });
    total.step_seconds = slowest->step_seconds;
    total.burn_in = slowest->burn_in;
    total.losses = slowest->losses;
    total.evaluations = slowest->evaluations;
    // The groups of a burn-in may differ from rank to rank.
    for (std::size_t step = 0; !total.burn_in && step < total.losses.size(); ++step)
      total.losses[step] = mean(each(runs_, [&](const Run& run) { return run.losses.at(step); }));
    return static_cast<int>(slowest - runs_.begin());
  }

  void add_waits(Communication& total) const {
    auto waits =
        each(runs_, [](const Run& run) { return run.communication->wait_seconds.value_or(0); });
    total.wait_seconds = mean(waits);
    total.slowest_rank = std::ranges::min_element(waits) - waits.begin();
    total.slowest_host = host(*total.slowest_rank);
    std::ranges::sort(waits);
    total.least_wait_seconds = waits.front();
    total.usual_wait_seconds = waits[waits.size() / 2];
  }

  const Cell& cell_;
  const std::vector<Run>& runs_;
};

}  // namespace

Json rank_run_to_json(const Run& run) {
  Json json = encode(run);
  json.update(encode(Unstored{run.cpus, run.blames, run.measured}));
  return json;
}

Run rank_run_from_json(const Json& json) {
  auto run = decoded<Run>(json);
  const auto rest = decoded<Unstored>(json);
  std::tie(run.cpus, run.blames, run.measured) = rest.members();
  return run;
}

Run combine_ranks(const Cell& cell, const std::vector<Run>& runs,
                  const std::vector<int>& failures) {
  const Ranks ranks(cell, runs);
  Run total = runs[0];
  Failure failure = ranks.find_failure(failures);
  if (!failure) failure = ranks.find_disagreement();
  if (!failure) ranks.add_up(total);
  set_status(total, failure);
  return total;
}

}  // namespace cnnbench
