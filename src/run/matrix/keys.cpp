#include "run/matrix/keys.hpp"

#include <algorithm>

#include "base/fold.hpp"
#include "run/matrix/network.hpp"

namespace cnnbench {

const std::vector<Setting>& all_keys() {
  static const std::vector<Setting> kKeys = [] {
    std::vector<Setting> keys{
        {.key = "models",
         .show = model_text,
         .set = choose_model,
         .roles = kWork | kVerified,
         .values = "a name from `cnnbench models`, a graph file, or your own model",
         .flag = "model",
         .meaning = "The networks to train."}};
    std::ranges::copy(declared_settings(), std::back_inserter(keys));
    return keys;
  }();
  return kKeys;
}

const std::vector<Setting>& swept_keys() {
  static const std::vector<Setting> kKeys = [] {
    std::vector<Setting> keys = all_keys();
    std::erase_if(keys, [](const Setting& setting) { return setting.has(kNotSwept); });
    return keys;
  }();
  return kKeys;
}

const Setting& find_swept_key(std::string_view key) {
  const std::vector<std::string> keys = each(swept_keys(), &Setting::key);
  return swept_keys()[find_name("key", fold_name(key) == "model" ? "models" : key, keys)];
}

std::string read_setting(const Setting& setting, const Yaml& value) {
  Yaml flat = value;
  if (setting.has(kHasKeys) && value.type == Yaml::Type::kMap) {
    std::vector<std::string> entries;
    for (std::size_t i = 0; i < value.keys.size(); ++i) {
      const std::string& key = value.keys[i].text;
      const std::string& text = value.items[i].scalar(key);
      if (text.find(',') != std::string::npos)
        value.items[i].fail(
            fmt::format("{} must be a number without commas, not {}", key, quote(text)));
      entries.push_back(fmt::format("{}: {}", key, text));
    }
    flat = {Yaml::Type::kScalar, value.where, "{" + join(entries, ", ") + "}"};
  }
  return flat.convert(setting.key, [&](const auto& text) { return setting.standardise(text); });
}

const ByName<std::string>& section_keys() {
  static const ByName<std::string> kKeys{
      {"devices", "The cores and GPUs to train on. The default is all that the job was granted."},
      {"toolchains", "The software to compare. The default is this build's native engine."},
      {"modulepath", "Folders of modulefiles, which the toolchains search before the site's."},
      {"probes",
       "Measurements of single components: " +
           join(each(kProbes, [](const Probe& probe) { return fmt::format("`{}`", probe.name); }),
                ", ") +
           "."},
      {"exclude", "A list of filters. A cell that matches every key of one is dropped."},
      {"slurm", "Options of `sbatch` for `cnnbench submit`, and the prices of cores and GPUs."},
      {"expect", "The cores, GPUs and rates that a node must have."}};
  return kKeys;
}

}  // namespace cnnbench
