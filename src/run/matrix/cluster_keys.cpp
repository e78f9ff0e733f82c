#include "run/matrix/cluster_keys.hpp"

#include "run/matrix/network.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

std::string option_name(const std::string& text) {
  std::string name = to_lower(trim(text));
  std::ranges::replace(name, '_', '-');
  name.erase(0, name.find_first_not_of('-'));
  if (name.size() < 2 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos) {
    throw InputError("{} is not the long name of an option of sbatch", quote(text));
  }
  for (const char* ours : {"array", "wrap", "wait", "output", "parsable", "chdir"}) {
    if (name == ours) throw InputError("cnnbench submit sets the option {} itself", name);
  }
  return name;
}

std::string option_value(const std::string& text) {
  if (text.empty() ||
      std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    throw InputError("{} cannot be the value of an option of sbatch", quote(text));
  }
  return text;
}

ServiceRates read_rates(const Yaml& listed) {
  listed.map("su_rates").allow_only({"cpu", "gpu"}, "key of su_rates");
  const auto rate = [&](const char* key) {
    const Yaml* value = listed.find(key);
    return value != nullptr
               ? value->convert(key,
                                [&](const auto& text) { return read_number(key, text, 0, 1e9); })
               : 0;
  };
  return {rate("cpu"), rate("gpu")};
}

std::map<std::string, double> read_least_rates(const Yaml& expect, std::string_view key,
                                               std::map<std::string, std::string>& places) {
  std::map<std::string, double> least;
  const Yaml* rates = expect.find(key);
  for (std::size_t i = 0; rates != nullptr && i < rates->map(key).keys.size(); ++i) {
    const Yaml& name = rates->keys[i];
    Cell cell;
    name.convert("a model", [&](const auto& text) { choose_model(cell, text); });
    if (key != "min_rate" && (unit_of(cell) == kTokensPerSecond || cell.probe() != nullptr))
      name.fail(fmt::format("the rate of {} is in {}, so it goes under min_rate", cell.model,
                            unit_of(cell)));
    places[cell.model] = name.where;
    least[cell.model] = rates->items[i].convert(
        cell.model, [&](const auto& text) { return read_number(cell.model, text, 0, 1e12); });
  }
  return least;
}

}  // namespace

void read_slurm(const Yaml& slurm, SlurmOptions& options, std::optional<ServiceRates>& rates) {
  for (std::size_t i = 0; i < slurm.map("slurm").keys.size(); ++i) {
    const std::string name = slurm.keys[i].convert("slurm", option_name);
    const Yaml& item = slurm.items[i];
    if (name == "su-rates") {
      rates = read_rates(item);
      continue;
    }
    const std::string value =
        item.type == Yaml::Type::kEmpty ? "true" : item.convert(name, option_value);
    options[name] = fold_name(value) == "true" ? "" : fold_name(value) == "false" ? "false" : value;
  }
}

Expectations read_expectations(const Yaml& expect) {
  expect.map("expect").allow_only({"cores", "gpus", "min_rate", "min_images_per_second"},
                                  "key of expect");
  const auto count = [&](const char* key) {
    const Yaml* value = expect.find(key);
    return value != nullptr
               ? value->convert(
                     key, [&](const auto& text) { return read_integer(key, text, 0, 100'000); })
               : 0;
  };
  Expectations expectations{count("cores"), count("gpus")};
  expectations.min_images_per_second =
      read_least_rates(expect, "min_images_per_second", expectations.places);
  expectations.min_rate = read_least_rates(expect, "min_rate", expectations.places);
  return expectations;
}

}  // namespace cnnbench
