#include "run/matrix/matrix.hpp"

#include <algorithm>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "run/matrix/command_line.hpp"
#include "run/matrix/devices.hpp"
#include "run/matrix/filter.hpp"
#include "run/matrix/keys.hpp"
#include "run/matrix/network.hpp"
#include "run/matrix/probes.hpp"
#include "run/matrix/toolchains.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

struct Sweep {
  const Setting* setting;
  std::vector<std::string> values;
};

/// The two sides of `KEY=VALUE`. The value is YAML, but a list needs no brackets.
std::pair<Yaml, Yaml> read_assignment(const std::string& flag, const std::string& text) {
  const std::string where = flag + " " + quote(text);
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("{}: expected KEY=VALUE", where);
  Yaml value = parse_yaml(text.substr(equals + 1), where, false);
  if (value.type == Yaml::Type::kScalar && value.text == trim(text.substr(equals + 1)) &&
      value.text.find(',') != std::string::npos) {
    value = parse_yaml("[" + value.text + "]", where, false);
  }
  return {{Yaml::Type::kScalar, where, text.substr(0, equals)}, value};
}

void apply_settings(Yaml& matrix, const std::vector<std::string>& assignments) {
  for (const std::string& assignment : assignments) {
    auto [key, value] = read_assignment("--set", assignment);
    if (fold_name(key.text) == "model") key.text = "models";
    if (const Yaml* old = matrix.find(key.text)) {
      matrix.items[old - matrix.items.data()] = value;
    } else {
      matrix.keys.push_back(key);
      matrix.items.push_back(value);
    }
  }
}

bool has_models(const Yaml& matrix) {
  const Yaml* models = matrix.find("models");
  if (models == nullptr) return false;
  // Beside probes, `models: []` is a way to run only them.
  const bool none = models->type == Yaml::Type::kList && models->items.empty();
  return !none || matrix.find("probes") == nullptr;
}

void check_keys(const Yaml& matrix) {
  std::vector<std::string> keys = each(all_keys(), &Setting::key);
  for (const auto& section : section_keys()) keys.push_back(section.first);
  matrix.allow_only(keys, "key");
  if (!has_models(matrix) && read_probes(matrix.find("probes")).empty())
    matrix.fail("the matrix needs `models`, such as `models: [resnet50]`, or `probes`");
}

/// A cell with the values that the whole matrix shares.
Cell read_common(const Yaml& matrix) {
  Cell cell{.system = default_system_name()};
  for (const Setting& setting : declared_settings()) {
    const Yaml* value = matrix.find(setting.key);
    if (value != nullptr && setting.has(kNotSwept))
      setting.set(cell, read_setting(setting, *value));
  }
  return cell;
}

std::vector<Sweep> read_sweeps(const Yaml& matrix) {
  std::vector<Sweep> sweeps;
  for (const Setting& setting : swept_keys()) {
    const Yaml* listed = matrix.find(setting.key);
    if (listed == nullptr || (setting.key == "models" && !has_models(matrix))) continue;
    Sweep& sweep = sweeps.emplace_back(Sweep{&setting, {}});
    std::set<std::string> seen;
    for (const Yaml& item : listed->list(setting.key)) {
      sweep.values.push_back(read_setting(setting, item));
      if (setting.key == "models")
        item.convert("models", [&](const auto& /*text*/) { refuse_probe({sweep.values.back()}); });
      if (!seen.insert(sweep.values.back()).second) {
        item.fail(fmt::format("{} lists {} twice", setting.key,
                              quote(item.text.empty() ? sweep.values.back() : item.text)));
      }
    }
  }
  return sweeps;
}

std::vector<Cell> expand(const std::vector<Cell>& cells, const Sweep& sweep) {
  std::vector<Cell> expanded;
  for (const Cell& cell : cells) {
    if (cell.probe() != nullptr ? !applies_to(*cell.probe(), *sweep.setting)
                                : lacks_size(cell, sweep.setting->key)) {
      expanded.push_back(cell);
      continue;
    }
    for (const std::string& value : sweep.values) {
      Cell& next = expanded.emplace_back(cell);
      sweep.setting->set(next, value);
      if (sweep.values.size() > 1 && sweep.setting->key != "models") {
        next.swept.emplace_back(sweep.setting->key, value);
      }
    }
  }
  return expanded;
}

/// A toolchain's own `kernels` replaces the matrix's, but only picks from a sweep of them.
bool apply_kernels(Cell& cell) {
  const Kernels own = cell.toolchain.kernels.value_or(cell.recipe.kernels);
  const bool swept =
      std::ranges::any_of(cell.swept, [](auto& entry) { return entry.first == "kernels"; });
  return std::exchange(cell.recipe.kernels, own) == own || !swept;
}

std::vector<Cell> combine(const Yaml& matrix, const Machine& machine) {
  const std::vector<Sweep> sweeps = read_sweeps(matrix);
  const auto devices = read_devices(matrix, machine);
  const auto toolchains = read_toolchains(matrix);
  auto count = static_cast<double>(devices.size() * toolchains.size());
  for (const Sweep& sweep : sweeps) count *= static_cast<double>(sweep.values.size());
  if (count > kMostCells) {
    matrix.fail(fmt::format("the matrix has {:.0f} cells, and the limit is {}", count, kMostCells));
  }
  const auto rows_of = [&](const std::string& probe) {
    std::vector<Cell> rows{read_common(matrix)};
    rows[0].model = probe;
    for (const Sweep& sweep : sweeps) rows = expand(rows, sweep);
    return rows;
  };
  std::vector<Cell> cells;
  for (const Cell& row : has_models(matrix) ? rows_of("") : std::vector<Cell>()) {
    for (const DeviceChoice& device : devices) {
      for (const ToolchainChoice& toolchain : toolchains) {
        Cell cell = row;
        cell.device = device;
        cell.toolchain = toolchain.on(device.device);
        if (apply_kernels(cell)) cells.push_back(std::move(cell));
      }
    }
  }
  for (const std::string& probe : read_probes(matrix.find("probes"))) {
    std::ranges::move(probe_cells(rows_of(probe), devices, toolchains, machine),
                      std::back_inserter(cells));
    if (cells.size() > kMostCells)
      matrix.fail(fmt::format("the probes take the matrix past the limit of {} cells", kMostCells));
  }
  return cells;
}

/// A key that the cell's other values rule out, and why.
using Conflict = std::optional<std::pair<const char*, std::string>>;

Conflict find_conflict(const Cell& cell) {
  const bool tokens = unit_of(cell) == kTokensPerSecond;
  const auto on_tokens = [&](const char* what) {
    return fmt::format(
        "{} is a language model, which trains on synthetic tokens and cannot take {}; exclude "
        "those cells",
        cell.model, what);
  };
  if (tokens && cell.target.is_set()) return {{"target", on_tokens("a `target`")}};
  if (tokens && !cell.data.empty()) return {{"data", on_tokens("`data`")}};
  if (cell.recipe.mode == Mode::kInput && cell.data.empty())
    return {{"mode", "mode input needs `data`, the path of the images"}};
  if (!cell.target.is_set()) return {};
  if (cell.data.empty())
    return {{"target", "a target needs `data`, since synthetic images hold nothing to learn"}};
  if (cell.duration > 0)
    return {{"target", "a target and a `duration` would each say when to stop; give only one"}};
  if (!cell.recipe.training())
    return {{"target", "a target needs mode training, not " + name_of(cell.recipe.mode)}};
  return {};
}

/// For faults that only a combination of values shows.
void check_workloads(const Yaml& matrix, const std::vector<Cell>& cells) {
  const auto blame = [&](const char* key, const std::string& why) {
    (matrix.find(key) != nullptr ? *matrix.find(key) : matrix).fail(why);
  };
  std::map<std::string, std::string> sources;
  for (const Cell& cell : cells) {
    if (const Conflict conflict = find_conflict(cell)) blame(conflict->first, conflict->second);
    if (sources.emplace(cell.model, model_text(cell)).first->second != model_text(cell)) {
      blame("models",
            fmt::format("two {} have the name {}",
                        cell.user_model.empty() ? "graph files" : "models", quote(cell.model)));
    }
    try {
      network_of(cell);
    } catch (const InputError& error) {
      blame(cell.sequence_length > 0 ? "sequence_length"
            : cell.image_size > 0    ? "image_size"
                                     : "num_classes",
            error.what());
    }
  }
}

void add_names(std::vector<Cell>& cells) {
  constexpr std::size_t kLongest = 200;
  std::set<std::string> taken;
  for (int position = 0; Cell & cell : cells) {
    std::string name =
        fmt::format("{}-{}-{}", file_name_part(cell.model), file_name_part(cell.device.label),
                    file_name_part(cell.toolchain.name));
    for (const auto& [key, value] : cell.swept)
      name += fmt::format("-{}_{}", key, file_name_part(value));
    name.resize(std::min(name.size(), kLongest));
    while (!taken.insert(to_lower(name)).second) name += fmt::format("-{}", position + 1);
    cell.name = name;
    cell.position = position++;
  }
}

void apply_exclusions(const Yaml& matrix, std::vector<Cell>& cells) {
  std::vector<Filter> excluded;
  const Yaml* exclude = matrix.find("exclude");
  if (exclude != nullptr && (exclude->type != Yaml::Type::kList || !exclude->items.empty())) {
    for (const Yaml& entry : exclude->list("exclude")) {
      if (entry.map("exclude").keys.empty()) entry.fail("this would exclude every cell");
      Filter& filter = excluded.emplace_back();
      for (std::size_t i = 0; i < entry.keys.size(); ++i)
        filter.add(entry.keys[i], entry.items[i], cells);
    }
  }
  std::erase_if(cells, [&](const Cell& cell) {
    return std::ranges::any_of(excluded,
                               [&](const Filter& filter) { return filter.matches(cell); });
  });
  if (cells.empty()) (exclude != nullptr ? *exclude : matrix).fail("no cell is left to run");
}

void apply_only(const std::vector<std::string>& assignments, const Machine& machine,
                std::vector<Cell>& cells) {
  Filter only;
  for (const std::string& assignment : assignments) {
    const auto [key, value] = read_assignment("--only", assignment);
    only.add(key, value, cells);
  }
  std::erase_if(cells, [&](const Cell& cell) { return !only.matches(cell); });
  if (!cells.empty()) return;
  const bool wants_gpu = std::ranges::count(assignments, "device=gpu") > 0 && machine.gpus == 0;
  throw InputError("no cell matches --only {}{}", join(assignments, " --only "),
                   wants_gpu ? ": this job has no GPU" : "");
}

/// Deals the cells out in turn, with those that are compared kept together.
void apply_part(const std::string& text, std::vector<Cell>& cells) {
  const auto sides = split(text, '/');
  const int parts =
      read_integer("N in --part I/N", sides.size() == 2 ? sides[1] : text + "/", 1, kMostCells);
  const int part = read_integer("I in --part I/N", sides[0], 1, parts);
  std::vector<Cell> kept;
  for (std::size_t i = 0, group = 0; i < cells.size(); ++i) {
    if (i > 0 && !differ_only_by_toolchain(cells[i - 1], cells[i])) ++group;
    if (static_cast<int>(group % parts) == part - 1) kept.push_back(cells[i]);
  }
  if (kept.empty()) throw InputError("--part {} has no cells", text);
  cells = std::move(kept);
}

}  // namespace

Matrix read_matrix(const fs::path& path, const Overrides& overrides, const Machine& machine) {
  Matrix matrix{read_input_file(path, kMostYamlBytes)};
  Yaml yaml = parse_yaml(matrix.text, path.string());
  yaml.map("a matrix");
  apply_settings(yaml, overrides.set);
  check_keys(yaml);
  if (const Yaml* expect = yaml.find("expect")) matrix.expect = read_expectations(*expect);
  matrix.probes = read_probes(yaml.find("probes"));
  matrix.lists_devices = yaml.find("devices") != nullptr;
  matrix.cells = combine(yaml, machine);
  add_names(matrix.cells);  // first, so that a cell has one name under any `--only`
  apply_exclusions(yaml, matrix.cells);
  std::map<std::string, std::pair<std::string, Device>> others;
  for (const Cell& cell : matrix.cells) {
    matrix.names.insert(cell.name);
    others[cell.name] = {cell.model, cell.device.device};
  }
  apply_only(overrides.only, machine, matrix.cells);
  check_workloads(yaml, matrix.cells);
  check_commands(matrix.cells);
  if (!overrides.part.empty()) apply_part(overrides.part, matrix.cells);
  for (const Cell& cell : matrix.cells) others.erase(cell.name);
  for (const auto& entry : others) matrix.left_out[entry.second.first].insert(entry.second.second);
  return matrix;
}

void require_expected_models(const Matrix& matrix, const std::set<std::string>& excused) {
  for (const auto& [model, place] : matrix.expect.places) {
    if (!excused.contains(model) && std::ranges::count(matrix.cells, model, &Cell::model) == 0)
      throw InputError("{}: expect has a rate for {}, which no cell runs", place, quote(model));
  }
}

Expectations expectations_in(const fs::path& path, const std::vector<std::string>& assignments) {
  Yaml yaml = parse_yaml(read_input_file(path, kMostYamlBytes), path.string());
  apply_settings(yaml, assignments);
  const Yaml* expect = yaml.find("expect");
  return expect != nullptr ? read_expectations(*expect) : Expectations{};
}

std::string default_system_name() {
  const std::string cluster = environment_variable("SLURM_CLUSTER_NAME").value_or("");
  return cluster.empty() ? host_name() : cluster;
}

}  // namespace cnnbench
