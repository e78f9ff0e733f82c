#include "config/toolchains.hpp"

#include <algorithm>
#include <cctype>

#include "config/values.hpp"

namespace cnnbench {
namespace {

const std::vector<std::string> kKeys{"kernels", "env", "worker"};

std::string variable_name(const std::string& name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(name[0]) != 0 || !std::ranges::all_of(name, is_word)) {
    throw InputError("{} is not a valid name for a variable", quote(name));
  }
  return name;
}

/// Lays the keys of `entry` over those that `toolchain` has.
void read_keys(const Yaml& entry, Toolchain& toolchain) {
  if (const Yaml* kernels = entry.find("kernels")) {
    toolchain.kernels = kernels->convert("kernels", parse_name<Kernels>);
  }
  if (const Yaml* worker = entry.find("worker")) toolchain.worker = worker->scalar("worker");
  if (const Yaml* env = entry.find("env")) {
    for (std::size_t i = 0; i < env->map("env").keys.size(); ++i) {
      const std::string name = env->keys[i].convert("env", variable_name);
      toolchain.env.emplace_back(name, env->items[i].scalar(name));
    }
  }
}

ToolchainChoice read_toolchain(const Yaml& entry, const Toolchain& named) {
  ToolchainChoice choice{named, named};
  if (entry.type == Yaml::Type::kEmpty) return choice;
  std::vector<std::string> keys = kKeys;
  keys.insert(keys.end(), {"cpu", "gpu"});
  entry.map("a toolchain").allow_only(keys, "key of a toolchain");
  for (const auto& [device, toolchain] : {std::pair{"cpu", &choice.cpu}, {"gpu", &choice.gpu}}) {
    read_keys(entry, *toolchain);
    if (const Yaml* own = entry.find(device)) {
      own->map(device).allow_only(kKeys, "key of a toolchain");
      read_keys(*own, *toolchain);
    }
  }
  return choice;
}

}  // namespace

std::vector<ToolchainChoice> read_toolchains(const Yaml* listed) {
  if (listed == nullptr) return {ToolchainChoice{}};
  if (listed->map("toolchains").keys.empty()) listed->fail("toolchains needs at least one name");
  std::vector<ToolchainChoice> choices;
  for (int i = 0; i < std::ssize(listed->keys); ++i) {
    const auto name = [](auto text) { return read_name("a toolchain's name", text); };
    choices.push_back(read_toolchain(
        listed->items[i], {.name = listed->keys[i].convert("toolchains", name), .position = i}));
  }
  return choices;
}

}  // namespace cnnbench
