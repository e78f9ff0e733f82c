
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

using Filter = std::function<bool(const Result&)>;

/// The devices and software that are the fastest in the most benchmarks.
struct Leader {
  std::vector<const Result*> wins{};
  std::size_t contests = 0;  ///< the benchmarks that had more than one setup
  std::size_t clear_wins = 0;
  std::vector<std::string> ties{};  ///< the setups that it did not clearly beat

  /// ResNet-50 if it can be, since most readers know its rates.
  const Result& example() const {
    const auto found = std::ranges::find(wins, "resnet50", &Result::model);
    return found != wins.end() ? **found : *wins[0];
  }
};

/// Setups are told apart by `name`.
std::optional<Leader> find_leader(const std::vector<Benchmark>& benchmarks, const Filter& counts,
                                  const std::function<std::string(const Result&)>& name) {
  std::map<std::string, Leader> leaders;
  std::size_t contests = 0;
  for (const Benchmark& benchmark : benchmarks) {
    std::vector<const Result*> cells = benchmark.cells[0];
    std::erase_if(cells, [&](const Result* cell) { return !cell->ok() || !counts(*cell); });
    if (cells.empty()) continue;
    const Result& first = *cells[0];
    Leader& leader = leaders[name(first)];
    leader.wins.push_back(&first);
    const auto second =
        std::ranges::find_if(cells, [&](const Result* cell) { return name(*cell) != name(first); });
    if (second == cells.end()) continue;
    ++contests;
    const Pair pair = make_pair_of(**second, first, "", "", "");
    if (pair.verdict() == Verdict::kFaster || pair.is_wide_gap()) {
      ++leader.clear_wins;
    } else if (std::ranges::count(leader.ties, name(**second)) == 0) {
      leader.ties.push_back(name(**second));
    }
  }
  if (leaders.empty()) return std::nullopt;
  Leader best = std::ranges::max(values_in(leaders), {}, [](const Leader& own) {
    return std::pair{own.clear_wins, own.wins.size()};
  });
  best.contests = contests;
  return best;
}

std::string fastest_text(const System& system, const Leader& leader) {
  const Result& example = leader.example();
  const std::string rate =
      fmt::format("{} reaches {} {}", benchmark_name(example), short_figure(*example.rate),
                  replace_all(example.unit, "/s", " a second"));
  const std::string setup = setup_name(example);
  if (leader.contests == 0) return fmt::format("On {}, {} on {}.", system.name, rate, setup);
  if (leader.clear_wins == 0)
    return fmt::format(
        "On {}, nothing is clearly the fastest: these runs cannot tell {} from {}. With the first, "
        "{}.",
        system.name, setup, listed(leader.ties, 3), rate);
  return fmt::format("The fastest on {} is {}, which is clearly ahead in {}. There, {}.",
                     system.name, setup, share_of(leader.clear_wins, leader.contests), rate);
}

/// What a user does to get the toolchain, as a command.
std::string how_to_load(const Result& result) {
  const Facts& toolchain = result.toolchain_settings;
  std::vector<std::string> steps;
  if (const auto trees = toolchain.list("modulepath"); !trees.empty())
    steps.push_back("run module use " + join(trees, " "));
  if (const auto modules = toolchain.list("modules"); !modules.empty())
    steps.push_back(
        fmt::format("load the module{} {}", modules.size() > 1 ? "s" : "", listed(modules, 20)));
  for (const auto& [key, what] : {std::pair{"container", "use the container "},
                                  {"conda", "activate the conda environment "},
                                  {"venv", "activate the Python environment "}}) {
    if (!toolchain.text(key).empty()) steps.push_back(what + toolchain.text(key));
  }
  return join(steps, ", and ");
}

std::string software_text(const Leader& leader, const std::string& where) {
  const Result& example = leader.example();
  const std::string how = how_to_load(example);
  if (how.empty() && leader.contests == 0) return "";
  const std::string evidence =
      leader.contests == 0 ? ""
      : leader.clear_wins == 0
          ? fmt::format(" These runs cannot tell it from {}.", listed(leader.ties, 3))
          : fmt::format(" Of the software for such jobs, {} is clearly the fastest in {}.",
                        example.toolchain, share_of(leader.clear_wins, leader.contests));
  return fmt::format("For your own jobs on {}, {}.{}", where,
                     how.empty() ? "use " + example.toolchain : how, evidence);
}

}  // namespace

void add_answers(const System& system, const Site& site, Document& page) {
  const std::vector<Benchmark> benchmarks = find_benchmarks({entrant_of(system)});
  const auto fastest = find_leader(
      benchmarks, [](const Result&) { return true; }, setup_name);
  if (!fastest) return;
  page.add(Paragraph{fastest_text(system, *fastest), Paragraph::Kind::kAnswer});
  // cnnbench's own engine trains nobody's code, so any framework goes before it.
  const bool has_framework = std::ranges::any_of(system.results, [](const Result& result) {
    return result.ok() && !result.is_probe() && result.engine != "native";
  });
  const Filter is_usable = [&](const Result& result) {
    return !has_framework || result.engine != "native";
  };
  for (const std::string device : {"gpu", "cpu"}) {
    const auto leader = find_leader(
        benchmarks,
        [&](const Result& result) { return is_usable(result) && result.device == device; },
        &Result::toolchain);
    const std::string text =
        leader
            ? software_text(*leader, fmt::format("the {}s of {}", words_for(device), system.name))
            : "";
    if (!text.empty()) page.add(Paragraph{text, Paragraph::Kind::kAnswer});
  }
  // `train` is one process on one node.
  const auto usable = find_leader(
      benchmarks,
      [&](const Result& result) {
        return is_usable(result) && !result.toolchain_settings.empty() &&
               (has_framework ||
                (result.nodes == 1 && (result.device == "gpu" || result.ranks == 1)));
      },
      setup_name);
  if (usable && site.job_script.empty())
    page.add(
        Listing{fmt::format("A job script for {}: {}", system.name, setup_name(usable->example())),
                job_script_of(usable->example(), system)});
}

}  // namespace cnnbench::page
