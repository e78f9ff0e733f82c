#include "config/keys.hpp"

#include <limits>

#include "base/units.hpp"
#include "config/network.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

constexpr int kMostBatchSize = 100'000'000;
constexpr int kMostSteps = 100'000'000;

template <class T, class AnyCell>
auto& field(AnyCell& cell, T Cell::*member) {
  return cell.*member;
}

template <class T, class AnyCell>
auto& field(AnyCell& cell, T Recipe::*member) {
  return cell.recipe.*member;
}

Setting integer(const char* key, auto member, int least, int most) {
  return {
      key,
      [=](Cell& cell, auto text) { field(cell, member) = read_integer(key, text, least, most); },
      [=](const Cell& cell) { return std::to_string(field(cell, member)); }};
}

/// A count that may also be `word`, which is stored as 0.
Setting integer_or(const char* word, const char* key, auto member, int most) {
  const Setting plain = integer(key, member, 1, most);
  const auto set = [=](Cell& cell, std::string_view text) {
    field(cell, member) = 0;
    try {
      if (fold_name(text) != word) plain.set(cell, text);
    } catch (const InputError& error) {
      throw InputError("{}; or write {}", error.what(), word);
    }
  };
  return {key, set,
          [=](const Cell& cell) { return field(cell, member) == 0 ? word : plain.show(cell); }};
}

VariableUpdate read_variable_update(std::string_view text) {
  const std::string name = fold_name(text);
  if (name == "distributed_all_reduce" || name == "collective_all_reduce")
    return VariableUpdate::kReplicated;
  if (name == "distributed_replicated") return VariableUpdate::kParameterServer;
  if (name == "independent")
    throw InputError(
        "variable_update \"independent\" shares no gradients, so it trains no single model; use "
        "replicated");
  return parse_name<VariableUpdate>(text);
}

std::string read_data(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (trim(text).empty() || std::ranges::any_of(text, is_control))
    throw InputError("data must be a path or synthetic, not {}", quote(text));
  return fold_name(text) == "synthetic" ? "" : std::string(text);
}

Setting number(const char* key, double Recipe::*member, double most) {
  return {key,
          [=](Cell& cell, auto text) { cell.recipe.*member = read_number(key, text, 0, most); },
          [=](const Cell& cell) { return fmt::format("{}", cell.recipe.*member); }};
}

template <class Enum>
Setting choice(const char* key, Enum Recipe::*member) {
  return {key, [=](Cell& cell, auto text) { cell.recipe.*member = parse_name<Enum>(text); },
          [=](const Cell& cell) { return name_of(cell.recipe.*member); }};
}

}  // namespace

std::string Setting::standardise(std::string_view text) const {
  Cell cell;
  set(cell, text);
  return show(cell);
}

const std::vector<Setting>& all_settings() {
  static const std::vector<Setting> kSettings{
      {"models", [](Cell& cell, auto text) { choose_model(cell, text); },
       [](const Cell& cell) {
         return cell.graph_file.empty() ? cell.model : cell.graph_file.string();
       }},
      integer_or("max", "batch_size", &Recipe::batch_size, kMostBatchSize),
      choice("precision", &Recipe::precision),
      choice("mode", &Recipe::mode),
      choice("kernels", &Recipe::kernels),
      choice("optimizer", &Recipe::optimizer),
      number("learning_rate", &Recipe::learning_rate, 1e30),
      number("weight_decay", &Recipe::weight_decay, 1),
      number("momentum", &Recipe::momentum, 1),
      integer("seed", &Recipe::seed, 0, std::numeric_limits<int>::max()),
      {"variable_update",
       [](Cell& cell, auto text) { cell.variable_update = read_variable_update(text); },
       [](const Cell& cell) { return name_of(cell.variable_update); }},
      integer_or("auto", "num_batches", &Cell::num_batches, kMostSteps),
      integer("num_warmup_batches", &Cell::num_warmup_batches, 0, kMostSteps),
      integer("repeats", &Cell::repeats, 1, 1000),
      integer_or("default", "image_size", &Cell::image_size, 16384),
      integer_or("default", "num_classes", &Cell::num_classes, 1'000'000),
      {"deterministic",
       [](Cell& cell, auto text) {
         cell.recipe.deterministic = read_boolean("deterministic", text);
       },
       [](const Cell& cell) { return cell.recipe.deterministic ? "true" : "false"; }},
      {"data", [](Cell& cell, auto text) { cell.data = read_data(text); },
       [](const Cell& cell) { return cell.data.empty() ? "synthetic" : cell.data; }},
      integer_or("auto", "readers", &Cell::readers, 4096),
      {"duration",
       [](Cell& cell, auto text) {
         cell.duration_seconds = fold_name(text) == "none" ? 0 : read_seconds("duration", text);
       },
       [](const Cell& cell) {
         return cell.duration_seconds > 0 ? fmt::format("{}s", cell.duration_seconds) : "none";
       }}};
  return kSettings;
}

const Setting& find_setting(std::string_view key) {
  std::vector<std::string> keys;
  for (const Setting& setting : all_settings()) keys.push_back(setting.key);
  return all_settings()[find_name("key", fold_name(key) == "model" ? "models" : key, keys)];
}

}  // namespace cnnbench
