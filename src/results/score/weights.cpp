#include "results/score/weights.hpp"

#include "base/lines.hpp"
#include "base/names.hpp"
#include "results/import/grid.hpp"
#include "results/import/headings.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

/// Nothing unless a row has the headings `model` and `weight`. What stands above it is a title.
std::optional<Yaml> weights_in(const Grid& grid, const std::string& name) {
  std::optional<Yaml> map;
  std::size_t models = 0;
  std::size_t weights = 0;
  for (const Grid::Row& row : grid.rows) {
    const std::string where = fmt::format("{}:{}", name, row.line);
    if (map && row.is_total()) continue;
    if (map) {
      const auto weight = grid.number(row, weights);
      map->keys.push_back({Yaml::Type::kScalar, where, row.at(models)});
      map->items.push_back(
          {Yaml::Type::kScalar, where, weight ? fmt::format("{}", *weight) : row.at(weights)});
      continue;
    }
    const auto column = [&](const std::string& heading) -> std::size_t {
      return std::ranges::find_if(row.fields,
                                  [&](const std::string& own) {
                                    return fold_name(own) == heading ||
                                           fold_name(own) == heading + "s";
                                  }) -
             row.fields.begin();
    };
    models = column("model");
    weights = column("weight");
    if (std::max(models, weights) < row.fields.size()) map = Yaml{Yaml::Type::kMap, where};
  }
  return map;
}

Yaml weights_of_table(const std::string& name, const std::string& text) {
  for (const char delimiter : {',', ';', '\t', '|'}) {
    if (const auto map = weights_in(Grid(name, text, delimiter), name)) return *map;
  }
  throw InputError("{}:1: a table of weights needs the headings `model` and `weight`", name);
}

}  // namespace

Weights::Weights(const Yaml& map) : map_(map.map("a list of weights")) {}

std::map<std::string, double> Weights::shares(const std::vector<std::string>& models) const {
  std::map<std::string, double> weights;
  for (std::size_t i = 0; map_ && i < map_->keys.size(); ++i) {
    const std::string model = map_->keys[i].convert("a model", [&](const std::string& name) {
      const bool as_is = std::ranges::count(models, name) > 0;
      return as_is
                 ? name
                 : models[find_name("model of the base", known_model(name).value_or(name), models)];
    });
    const double weight = map_->items[i].convert(model, [&](const std::string& text) {
      return read_number("the weight of " + model, text, 0, 1e9);
    });
    if (!weights.emplace(model, weight).second) map_->keys[i].fail(model + " has a weight already");
  }
  double total = 0;
  for (const std::string& model : models) {
    if (map_ && !weights.contains(model))
      map_->fail(fmt::format("{} of the base has no weight; give it 0 to leave it out", model));
    total += weights.emplace(model, 1).first->second;
  }
  if (map_ && total == 0) map_->fail("every weight is 0");
  for (auto& entry : weights) entry.second /= total;
  return weights;
}

Weights read_weights(const fs::path& file) {
  const std::string text = decode_text(read_input_file(file, kMostYamlBytes));
  const std::string kind = to_lower(file.extension().string());
  return Weights(kind == ".csv" || kind == ".tsv" ? weights_of_table(file.string(), text)
                                                  : parse_yaml(text, file.string()));
}

}  // namespace cnnbench
