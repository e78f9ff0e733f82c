#include "run/init/survey.hpp"

#include <set>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "run/init/site_modules.hpp"
#include "run/launch/launch.hpp"
#include "run/slurm/slurm.hpp"

namespace cnnbench {
namespace {

void add_partitions(Survey& survey) {
  // Inside a job, the machine to describe is the job's.
  if (environment_variable("SLURM_JOB_ID") || !slurm::is_installed()) return;
  try {
    survey.partitions = slurm::list_partitions();
  } catch (const Error& error) {
    survey.notes.push_back(
        fmt::format("Slurm lists no partitions: {}", split(error.what(), '\n').back()));
  }
  static constexpr double kLeastSeconds = 600;
  std::ranges::stable_sort(survey.partitions, {}, [](const slurm::Partition& own) {
    return std::tuple{own.limit_seconds.value_or(kLeastSeconds) < kLeastSeconds, !own.is_default,
                      own.gpus > 0};
  });
}

/// Why a toolchain cannot take a small step; empty if it can. One core is enough, and a login node
/// spares no more.
std::string failure_of(const Toolchain& toolchain, Device device, const Machine& machine) {
  const Cell small{.model = "lenet",
                   .recipe = {.batch_size = 2},
                   .timeout = 120,
                   .device = {device, complete({.cores = 1}, machine), 1},
                   .toolchain = toolchain};
  const TemporaryFolder folder;
  const Run run = run_cell(small, machine, Task::kPreflight, folder.path(), 1, {});
  throw_if_stopped();
  return run.status == Status::kOk ? "" : run.reason;
}

/// The first of an engine goes by the engine's name, and the others by their versions too.
std::string unique_name(const EngineModule& module, const std::vector<ToolchainOffer>& offers) {
  std::string engine = module.engine == Engine::kNative ? "cnnbench" : name_of(module.engine);
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(offers,
                               [&](const auto& offer) { return offer.toolchain.name == name; });
  };
  if (!is_taken(engine)) return engine;
  const std::string stem =
      fmt::format("{}-{}{}", engine, file_name_part(split(module.version, '-')[0].substr(0, 20)),
                  module.for_gpus ? "-gpu" : "");
  std::string name = stem;
  for (int number = 2; is_taken(name); ++number) name = fmt::format("{}-{}", stem, number);
  return name;
}

void add_offers(SiteModules site, Survey& survey) {
  std::ranges::stable_sort(site.offered, {}, [&](const EngineModule& module) {
    return std::pair{module.engine, module.for_gpus != survey.uses_gpus};
  });
  survey.module_trees =
      each(site.private_trees, [](const auto& tree) { return replace_all(tree, "$", "$$"); });
  for (const EngineModule& module : site.offered) {
    Toolchain toolchain{unique_name(module, survey.offers), module.engine, survey.module_trees,
                        module.needs};
    toolchain.modules.push_back(module.name);
    survey.offers.push_back({toolchain});
  }
  std::ranges::move(site.notes, std::back_inserter(survey.notes));
}

/// One framework beside the native engine keeps the first run short.
void choose_framework(Survey& survey, const std::function<void(const std::string&)>& say) {
  std::set<Engine> tried{Engine::kNative};
  for (auto& [toolchain, is_chosen, failure] : survey.offers) {
    if (!tried.insert(toolchain.engine).second) continue;
    say("Trying the module " + toolchain.modules.back());
    failure = failure_of(toolchain, Device::kCpu, survey.machine);
    if (failure.empty() && survey.uses_gpus)
      failure = failure_of(toolchain, Device::kGpu, survey.machine);
    is_chosen = failure.empty();
    if (is_chosen) return;
  }
}

}  // namespace

Survey survey_site(const std::vector<std::string>& module_trees,
                   const std::function<void(const std::string&)>& say) {
  Survey survey{host_name(), this_machine()};
  add_partitions(survey);
  if (survey.partitions.empty() && survey.machine.gpus > 0) {
    say("Trying a GPU");
    survey.gpu_failure = failure_of({}, Device::kGpu, survey.machine);
    survey.uses_gpus = survey.gpu_failure.empty();
  }
  say("Looking for modules");
  add_offers(find_site_modules(module_trees), survey);
  choose_framework(survey, say);
  return survey;
}

}  // namespace cnnbench
