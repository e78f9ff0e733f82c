#include "run/matrix/command_line.hpp"

#include <map>

#include "run/matrix/keys.hpp"
#include "run/matrix/network.hpp"

namespace cnnbench {
namespace {

std::map<std::string, std::string> placeholder_values(const Cell& cell) {
  const DeviceChoice& device = cell.device;
  const bool gpu = device.device == Device::kGpu;
  std::map<std::string, std::string> values{
      {"device", name_of(device.device)},
      {"count", std::to_string(device.count())},
      {"num_gpus", std::to_string(gpu ? device.count() : 1)},
      {"intra_threads", std::to_string(device.threads.intra_threads)},
      {"inter_threads", std::to_string(device.threads.inter_threads)},
      {"nodes", std::to_string(device.nodes)},
      {"ranks", std::to_string(device.ranks())},
      {"use_fp16", cell.recipe.precision == Precision::kFp16 ? "true" : "false"},
      {"forward_only", cell.recipe.training() ? "false" : "true"}};
  for (const Setting& setting : swept_keys())
    values[setting.key == "models" ? "model" : setting.key] = setting.show(cell);
  return values;
}

/// Replaces each `{name}` with `value(name)`. Shell's `${name}` and other braces stay.
template <class Value>
std::string substitute(std::string_view command, Value value) {
  std::string result;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const bool opens = command[i] == '{' && (i == 0 || command[i - 1] != '$');
    const std::size_t end =
        opens ? command.find_first_not_of("abcdefghijklmnopqrstuvwxyz_16", i + 1) : i;
    if (end > i + 1 && end < command.size() && command[end] == '}') {
      result += value(std::string(command.substr(i + 1, end - i - 1)));
      i = end;
    } else {
      result += command[i];
    }
  }
  return result;
}

std::string first_difference(const Cell& a, const Cell& b) {
  const auto others = placeholder_values(b);
  for (const auto& [key, value] : placeholder_values(a)) {
    const bool derived = key == "use_fp16" || key == "forward_only" || key == "num_gpus";
    if (!derived && others.at(key) != value) return key;
  }
  return "";
}

}  // namespace

std::string check_placeholders(const std::string& command) {
  std::vector<std::string> known;
  for (const auto& entry : placeholder_values({})) known.push_back(entry.first);
  substitute(command,
             [&](const std::string& name) { return known[find_name("placeholder", name, known)]; });
  return command;
}

bool has_placeholder(const std::string& command, const std::string& key) {
  bool found = false;
  substitute(command, [&](const std::string& name) {
    found = found || name == key;
    return name;
  });
  return found;
}

std::string fill_placeholders(const Cell& cell) {
  const auto values = placeholder_values(cell);
  return substitute(cell.toolchain.command,
                    [&](const std::string& name) { return shell_quote(values.at(name)); });
}

void check_commands(const std::vector<Cell>& cells) {
  std::map<std::string, const Cell*> seen;
  for (const Cell& cell : cells) {
    const Toolchain& toolchain = cell.toolchain;
    if (toolchain.engine != Engine::kCommand || cell.probe() != nullptr) continue;
    const auto fail = [&](const std::string& why) {
      throw InputError("{}: the toolchain {} {}", toolchain.where, quote(toolchain.name), why);
    };
    if (toolchain.command.empty()) fail("needs a `command`");
    if (cell.recipe.batch_size == kLargestBatch || cell.num_batches == kAutomaticSteps) {
      fail("runs a command, which cannot take `batch_size: max` or `num_batches: auto`");
    }
    if (cell.duration > 0 || cell.recipe.mode == Mode::kInput)
      fail("runs a command, which cannot take `duration` or `mode: input`");
    if (cell.target.is_set()) fail("runs a command, which cannot take a `target`");
    if (toolchain.pattern.empty() && unit_of(cell) == kTokensPerSecond)
      fail(fmt::format("needs a `pattern` that finds the tokens a second of {}", cell.model));
    for (const Setting& setting : swept_keys()) {
      if (setting.has(kNeedsPlaceholder) && !setting.is_default(cell) &&
          !has_placeholder(toolchain.command, setting.key))
        fail(fmt::format("would ignore {0}; put {{{0}}} in its command, or exclude those cells",
                         setting.key));
    }
    // Managed threads reach the command through its mask, and GPU ids through its environment.
    const int cores =
        toolchain.inherits_threads || cell.device.device == Device::kGpu ? 0 : cell.device.count();
    const auto [other, is_new] = seen.emplace(
        fmt::format("{} {} {}", toolchain.position, cores, fill_placeholders(cell)), &cell);
    const std::string key = is_new ? "" : first_difference(cell, *other->second);
    if (!key.empty() && key != "repeats") {
      fail(fmt::format(
          "would run the same command for each {0}; put {{{0}}} in it, or exclude those cells",
          key));
    }
  }
}

}  // namespace cnnbench
