#include "worker/protocol/job.hpp"

#include "engine/graph/graph_json.hpp"

namespace cnnbench {
namespace {

void refuse_unknown_keys(const Json& given, const Json& known) {
  for (const auto& entry : given.items()) {
    if (!known.contains(entry.key())) {
      throw UnavailableError(
          "this worker does not know the setting {}; it may be older than the driver",
          quote(entry.key()));
    }
  }
}

/// The members of a recipe that format version 1 has. Its workers refuse any other, so a later one
/// is sent only to a cell that needs it.
const std::vector<std::string> kFirstRecipe = split(
    "batch_size precision mode kernels optimizer learning_rate weight_decay momentum seed "
    "deterministic",
    ' ');

/// Calls `visit(name, member, may_be_absent)` for all but the graph.
void for_each_setting(auto& job, auto visit) {
  for_each_member(job, [&](const auto& name, auto& member) { visit(name, member, false); });
#define RECIPE(key, Type, initial, ...) \
  visit(#key, job.recipe.key,           \
        job.recipe.key == Recipe().key && std::ranges::count(kFirstRecipe, #key) == 0);
#define CELL(...)
#include "schema/settings.def"
  visit("dropout", job.recipe.dropout, false);
  visit("accuracy_every", job.recipe.accuracy_every, job.recipe.accuracy_every == 0);
  visit("rank", job.recipe.rank, false);
  visit("ranks", job.recipe.ranks, false);
  visit("target_accuracy", job.target_accuracy, job.target_accuracy == 0);
  visit("target_epochs", job.target_epochs, job.target_epochs == 0);
  visit("user_model", job.user_model, job.user_model.empty());
  visit("image_size", job.image_size, job.image_size == 0);
  visit("num_classes", job.num_classes, job.num_classes == 0);
  visit("sequence_length", job.sequence_length, job.sequence_length == 0);
  visit("numa_parts", job.numa_parts, job.numa_parts.empty());
  visit("probe", job.probe, job.probe.empty());
  visit("probe_mb", job.probe_mb, job.probe_mb == 0);
  visit("to_host", job.to_host, !job.to_host);
}

}  // namespace

std::vector<int> Job::cpus() const {
  std::vector<int> all;
  for (const auto& pool : pools) all.insert(all.end(), pool.begin(), pool.end());
  return all;
}

std::vector<int> Job::own_gpus() const {
  if (gpus.empty() || recipe.ranks == 1) return gpus;
  return {gpus[recipe.rank % gpus.size()]};
}

int Job::devices() const { return std::max(recipe.ranks, static_cast<int>(gpus.size())); }

bool Job::gives_gradients() const {
  return task == Task::kVerify || task == Task::kReference || task == Task::kPreflight ||
         task == Task::kTrace || task == Task::kCheck;
}

double Job::group_seconds() const {
  return std::min({duration_seconds / 1000, 10.0, patience_seconds / 4});
}

Json settings_to_json(const Job& job) {
  Json settings;
  for_each_setting(job, [&](const std::string& name, const auto& member, bool may_be_absent) {
    if (!may_be_absent) settings[name] = encode(member);
  });
  return settings;
}

Json job_to_json(const Job& job) {
  if (!job.has_graph()) return {{"settings", settings_to_json(job)}};
  return {{"settings", settings_to_json(job)},
          {"graph_hash", graph_hash(job.graph)},
          {"graph", graph_to_json(job.graph)}};
}

Job job_from_json(const Json& json) {
  Job job;
  const Json& settings = json.at("settings");
  Json known;
  for_each_setting(
      job, [&](const std::string& name, auto& /*member*/, bool /*absent*/) { known[name]; });
  refuse_unknown_keys(settings, known);
  for_each_setting(job, [&](const std::string& name, auto& member, bool may_be_absent) {
    if (!may_be_absent || settings.contains(name)) decode(settings.at(name), member);
  });
  if (!job.user_model.empty())
    throw UnavailableError("the native engine cannot run a model that is written for PyTorch");
  if (job.has_graph()) job.graph = graph_from_json(json.at("graph"), json.at("graph").at("name"));
  refuse_unknown_keys(json, job_to_json(job));
  return job;
}

}  // namespace cnnbench
