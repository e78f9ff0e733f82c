#include "schema/job.hpp"

#include <nlohmann/json.hpp>

#include "graph/graph_json.hpp"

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

template <class Enum>
void read_name(const Json& json, const char* key, Enum& value) {
  value = parse_name<Enum>(json.at(key).get<std::string>());
}

}  // namespace

std::vector<int> Job::cpus() const {
  std::vector<int> all;
  for (const auto& pool : pools) all.insert(all.end(), pool.begin(), pool.end());
  return all;
}

int Job::devices() const { return std::max(recipe.ranks, static_cast<int>(gpus.size())); }

bool Job::gives_gradients() const {
  return task == Task::kVerify || task == Task::kReference || task == Task::kProbe ||
         task == Task::kTrace || task == Task::kCheck;
}

double Job::group_seconds() const {
  return std::min({duration_seconds / 1000, 10.0, patience_seconds / 4});
}

Json settings_to_json(const Job& job) {
  const Recipe& recipe = job.recipe;
  return {{"task", name_of(job.task)},
          {"device", name_of(job.device)},
          {"batch_size", recipe.batch_size},
          {"precision", name_of(recipe.precision)},
          {"mode", name_of(recipe.mode)},
          {"kernels", name_of(recipe.kernels)},
          {"optimizer", name_of(recipe.optimizer)},
          {"learning_rate", recipe.learning_rate},
          {"weight_decay", recipe.weight_decay},
          {"momentum", recipe.momentum},
          {"seed", recipe.seed},
          {"dropout", recipe.dropout},
          {"deterministic", recipe.deterministic},
          {"duration_seconds", job.duration_seconds},
          {"data", job.data},
          {"reader_cpus", job.reader_cpus},
          {"num_batches", job.num_batches},
          {"num_warmup_batches", job.num_warmup_batches},
          {"pools", job.pools},
          {"pinned", job.pinned},
          {"gpus", job.gpus},
          {"hybrid", job.hybrid},
          {"patience_seconds", job.patience_seconds},
          {"compile", job.compile},
          {"rank", recipe.rank},
          {"ranks", recipe.ranks},
          {"variable_update", name_of(job.variable_update)}};
}

Json job_to_json(const Job& job) {
  return {{"settings", settings_to_json(job)},
          {"graph_hash", graph_hash(job.graph)},
          {"graph", graph_to_json(job.graph)}};
}

Job job_from_json(const Json& json) {
  Job job;
  Recipe& recipe = job.recipe;
  const Json& settings = json.at("settings");
  refuse_unknown_keys(settings, settings_to_json(job));
  read_name(settings, "task", job.task);
  read_name(settings, "device", job.device);
  settings.at("batch_size").get_to(recipe.batch_size);
  read_name(settings, "precision", recipe.precision);
  read_name(settings, "mode", recipe.mode);
  read_name(settings, "kernels", recipe.kernels);
  read_name(settings, "optimizer", recipe.optimizer);
  settings.at("learning_rate").get_to(recipe.learning_rate);
  settings.at("weight_decay").get_to(recipe.weight_decay);
  settings.at("momentum").get_to(recipe.momentum);
  settings.at("seed").get_to(recipe.seed);
  settings.at("dropout").get_to(recipe.dropout);
  settings.at("deterministic").get_to(recipe.deterministic);
  settings.at("duration_seconds").get_to(job.duration_seconds);
  settings.at("data").get_to(job.data);
  settings.at("reader_cpus").get_to(job.reader_cpus);
  settings.at("num_batches").get_to(job.num_batches);
  settings.at("num_warmup_batches").get_to(job.num_warmup_batches);
  settings.at("pools").get_to(job.pools);
  settings.at("pinned").get_to(job.pinned);
  settings.at("gpus").get_to(job.gpus);
  settings.at("hybrid").get_to(job.hybrid);
  settings.at("patience_seconds").get_to(job.patience_seconds);
  settings.at("compile").get_to(job.compile);
  settings.at("rank").get_to(recipe.rank);
  settings.at("ranks").get_to(recipe.ranks);
  read_name(settings, "variable_update", job.variable_update);
  job.graph = graph_from_json(json.at("graph"), json.at("graph").at("name"));
  refuse_unknown_keys(json, job_to_json(job));
  return job;
}

}  // namespace cnnbench
