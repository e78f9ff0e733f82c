#include "results/score/weights.hpp"

#include "base/lines.hpp"
#include "base/names.hpp"
#include "results/import/grid.hpp"
#include "results/import/headings.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

/// Rows above the first weight are its title and its headings.
Yaml weights_of_table(const std::string& name, const std::string& text) {
  const auto has = [&](char c) { return text.find(c) != std::string::npos; };
  const Grid grid(name, text, has('\t') ? '\t' : has(';') ? ';' : ',');
  Yaml map{Yaml::Type::kMap, name + ":1"};
  for (const Grid::Row& row : grid.rows) {
    if (map.keys.empty() && row.at(1).find_first_of("0123456789") == std::string::npos) continue;
    if (std::ranges::count(row.fields, "") + 2 != std::ssize(row.fields))
      grid.fail(row,
                "a row needs a model and its weight, and has " + quote(join(row.fields, ", ")));
    const std::string where = fmt::format("{}:{}", name, row.line);
    const auto weight = grid.number(row, 1);
    map.keys.push_back({Yaml::Type::kScalar, where, row.at(0)});
    map.items.push_back(
        {Yaml::Type::kScalar, where, weight ? fmt::format("{}", *weight) : row.at(1)});
  }
  return map;
}

}  // namespace

Weights::Weights(const Yaml& map) : map_(map.map("the weights")) {}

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
