#include "report/merge.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "report/results.hpp"

namespace cnnbench {
namespace {

std::string place_of(const Json& result) {
  return join({field_text(result, "system"), result["model"], result["label"], result["toolchain"],
               result["swept"].dump()},
              "\n");
}

void separate_rows(std::vector<Json>& results) {
  for (const char* key : {"batch_size", "precision", "mode", "image_size", "num_classes", "data",
                          "device_name", "host", "run"}) {
    std::map<std::string, std::vector<Json*>> places;
    for (Json& result : results) places[place_of(result)].push_back(&result);
    if (places.size() == results.size()) return;
    const bool numbered = std::string_view(key) == "run";
    const auto differs = [&](const auto& place) {
      return std::ranges::any_of(place.second, [&](const Json* r) {
        return field_text(*r, key) != field_text(*place.second[0], key);
      });
    };
    if (!numbered && std::ranges::none_of(places, differs)) continue;
    for (const auto& place : places) {
      for (int number = 1; Json * result : place.second)
        (*result)["swept"][key] = numbered ? std::to_string(number++) : field_text(*result, key);
    }
  }
}

/// Numbers the names under `key`, by their old positions and then as they come.
void renumber(std::vector<Json>& results, const char* key, const char* position) {
  std::map<std::string, std::pair<int, std::size_t>> first;
  for (const Json& result : results)
    first.try_emplace(result[key], result["position"][position], first.size());
  std::map<std::pair<int, std::size_t>, int> order;
  for (const auto& entry : first) order[entry.second];
  for (int number = 0; auto& entry : order) entry.second = number++;
  for (Json& result : results) result["position"][position] = order[first[result[key]]];
}

}  // namespace

void arrange(std::vector<Json>& results) {
  separate_rows(results);
  renumber(results, "label", "device");
  renumber(results, "toolchain", "toolchain");
  std::set<std::string> taken;
  for (int position = 0; Json & result : results) {
    std::string name = field_text(result, "cell");
    while (!taken.insert(to_lower(name)).second) name += fmt::format("-{}", position + 1);
    result["cell"] = name;
    result["position"]["cell"] = position++;
  }
}

std::vector<Json> merge_folders(const std::vector<fs::path>& folders, const fs::path& out) {
  std::vector<std::pair<Json, fs::path>> cells;
  std::multimap<std::string, std::size_t> places;
  for (const fs::path& folder : folders) {
    for (Json& result : read_results(folder)) {
      std::string place = place_of(result) + unusual_settings(result);
      for (const char* key : {"batch_size", "precision", "mode"})
        place += "\n" + field_text(result, key);
      auto [same, end] = places.equal_range(place);
      while (same != end && is_ok(result) && is_ok(cells[same->second].first) &&
             result != cells[same->second].first)
        ++same;
      const fs::path source = folder / "cells" / field_text(result, "cell");
      if (same == end) {
        places.emplace(place, cells.size());
        cells.emplace_back(std::move(result), source);
      } else if (!is_ok(cells[same->second].first)) {
        cells[same->second] = {std::move(result), source};
      }
    }
  }
  std::ranges::stable_sort(cells, {}, [](const auto& cell) {
    return cell.first["position"]["cell"].template get<int>();
  });
  std::vector<Json> results;
  results.reserve(cells.size());
  for (auto& cell : cells) results.push_back(std::move(cell.first));
  arrange(results);
  fs::create_directories(out / "cells");
  for (std::size_t i = 0; i < results.size(); ++i) {
    fs::copy(cells[i].second, out / "cells" / field_text(results[i], "cell"),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    write_result(out, results[i]);
  }
  for (const fs::path& folder : folders) {
    for (const char* name : {"matrix.yaml", "job.slurm"}) {
      if (fs::exists(folder / name))
        fs::copy_file(folder / name, out / name, fs::copy_options::skip_existing);
    }
  }
  write_tables(out, results);
  return results;
}

}  // namespace cnnbench
