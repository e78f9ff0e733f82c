#include "run/matrix/filter.hpp"

#include <algorithm>

#include "base/fold.hpp"
#include "run/matrix/keys.hpp"

namespace cnnbench {
namespace {

/// The settings, and what else tells cells apart. The latter have no `set`.
const std::vector<Setting>& filter_keys() {
  static const std::vector<Setting> kKeys = [] {
    std::vector<Setting> keys = swept_keys();
    const auto add = [&](const char* key, auto show) { keys.push_back({key, show}); };
    add("toolchain", [](const Cell& cell) { return cell.toolchain.name; });
    add("device", [](const Cell& cell) { return name_of(cell.device.device); });
    add("label", [](const Cell& cell) { return cell.device.label; });
    add("component", [](const Cell& cell) { return cell.component.name; });
    add("cores", [](const Cell& cell) { return std::to_string(cell.device.threads.cores); });
    add("nodes", [](const Cell& cell) { return std::to_string(cell.device.nodes); });
    add("ranks", [](const Cell& cell) { return std::to_string(cell.device.ranks()); });
    add("entry", [](const Cell& cell) { return std::to_string(cell.device.entry); });
    add("engine", [](const Cell& cell) { return name_of(cell.toolchain.engine); });
    add("count", [](const Cell& cell) { return std::to_string(cell.device.count()); });
    add("intra_threads",
        [](const Cell& cell) { return std::to_string(cell.device.threads.intra_threads); });
    add("inter_threads",
        [](const Cell& cell) { return std::to_string(cell.device.threads.inter_threads); });
    return keys;
  }();
  return kKeys;
}

const Setting& find_key(std::string name) {
  name = fold_name(name);
  if (name == "model") name = "models";
  if (name == "toolchains" || name == "devices") name.pop_back();
  return filter_keys()[find_name("key", name, each(filter_keys(), &Setting::key))];
}

}  // namespace

void Filter::add(const Yaml& key, const Yaml& values, const std::vector<Cell>& cells) {
  const Setting& setting = *key.convert("a key", [](const auto& name) { return &find_key(name); });
  std::set<std::string> distinct;
  for (const Cell& cell : cells) distinct.insert(setting.show(cell));
  const std::vector<std::string> present(distinct.begin(), distinct.end());

  Condition& condition = conditions_[setting.key];
  condition.show = setting.show;
  for (const Yaml& value : values.list(key.text)) {
    if (setting.has(kHasKeys)) {
      condition.values.insert(read_setting(setting, value));
      continue;
    }
    condition.values.insert(value.convert(key.text, [&](const std::string& text) {
      std::string wanted = setting.set ? setting.standardise(text) : text;
      // A matrix that travels may name a device, or a count of cores, that this machine lacks.
      if (setting.key == "device") return name_of(parse_name<Device>(text));
      if (!setting.set && setting.key != "toolchain" && parse_integer(text)) return wanted;
      for (const std::string& name : present) {
        if (fold_name(name) == fold_name(wanted)) return name;
      }
      if (setting.set) return wanted;
      throw InputError("no cell has the {} {}; {}", setting.key, quote(text),
                       suggest(text, present));
    }));
  }
}

bool Filter::matches(const Cell& cell) const {
  return std::ranges::all_of(conditions_, [&](const auto& entry) {
    return entry.second.values.contains(entry.second.show(cell));
  });
}

}  // namespace cnnbench
