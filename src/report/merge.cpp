#include "report/merge.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "base/text.hpp"
#include "report/identity.hpp"
#include "report/results.hpp"

namespace cnnbench {
namespace {

std::string place_of(const Json& result) {
  return join({field_text(result, "system"), result["model"], result["label"], result["toolchain"],
               result["swept"].dump()},
              "\n");
}

void separate_rows(std::vector<Json>& results) {
  std::vector<std::string> keys = distinguishing_keys();
  keys.emplace_back("run");
  for (const std::string& key : keys) {
    std::map<std::string, std::vector<Json*>> places;
    for (Json& result : results) places[place_of(result)].push_back(&result);
    if (places.size() == results.size()) return;
    const bool numbered = key == "run";
    const auto differs = [&](const auto& place) {
      return std::ranges::any_of(place.second, [&](const Json* r) {
        return value_of(*r, key) != value_of(*place.second[0], key);
      });
    };
    if (!numbered && std::ranges::none_of(places, differs)) continue;
    // Runs that an earlier merge has numbered are numbered again with these.
    if (numbered) places.clear();
    for (Json& result : results) {
      if (!numbered) {
        result["swept"][key] = value_of(result, key);
        continue;
      }
      result["swept"].erase(key);
      std::vector<Json*>& like = places[place_of(result)];
      like.push_back(&result);
      result["swept"][key] = std::to_string(like.size());
    }
  }
}

/// Of two results of one cell: whether `better` leaves no reason to keep `worse`.
bool supersedes(const Json& better, const Json& worse) {
  return !is_ok(worse) && (is_ok(better) || worse["status"] == "incomplete");
}

struct Stored {
  Json result;
  fs::path source;
};

/// Each measurement once, and of a cell that is `ok` somewhere only those.
std::vector<Stored> choose_cells(std::vector<Stored> all, std::vector<std::string>& replaced) {
  std::vector<Stored> cells;
  std::map<std::string, std::vector<std::size_t>> by_cell;
  std::set<std::string> places;
  const auto lost = std::stable_partition(
      all.begin(), all.end(), [](const Stored& own) { return !own.result.contains("lost"); });
  for (Stored& own : std::span(all.begin(), lost)) {
    places.insert(place_of(own.result));
    std::vector<std::size_t>& like = by_cell[cell_of(own.result)];
    if (std::ranges::any_of(like, [&](auto i) { return is_same_run(cells[i].result, own.result); }))
      continue;
    const auto rival = std::ranges::find_if(like, [&](auto i) {
      return supersedes(cells[i].result, own.result) || supersedes(own.result, cells[i].result);
    });
    if (rival == like.end()) {
      like.push_back(cells.size());
      cells.push_back(std::move(own));
      continue;
    }
    if (supersedes(own.result, cells[*rival].result)) std::swap(own, cells[*rival]);
    if (own.result["status"] != "incomplete")
      replaced.push_back(fmt::format("{} is {}, and gives way to the same cell that is ok",
                                     own.source.string(), field_text(own.result, "status")));
  }
  // Of a lost cell only its place in the table is known.
  for (Stored& own : std::span(lost, all.end())) {
    if (places.insert(place_of(own.result)).second) {
      cells.push_back(std::move(own));
    } else {
      replaced.push_back(field_text(own.result, "reason") + ", and another folder has such a cell");
    }
  }
  return cells;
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

Merged merge_folders(const std::vector<fs::path>& folders, const fs::path& out, IfDamaged damaged) {
  std::vector<Stored> cells;
  for (const fs::path& folder : folders) {
    for (Json& result : read_results(folder, damaged)) {
      const fs::path source = folder / "cells" / field_text(result, "cell");
      cells.push_back({std::move(result), source});
    }
  }
  Merged merged;
  cells = choose_cells(std::move(cells), merged.replaced);
  std::ranges::stable_sort(
      cells, {}, [](const Stored& cell) { return cell.result["position"]["cell"].get<int>(); });
  std::vector<Json>& results = merged.results;
  results.reserve(cells.size());
  for (Stored& cell : cells) results.push_back(std::move(cell.result));
  arrange(results);
  fs::create_directories(out / "cells");
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (fs::exists(cells[i].source)) {
      fs::copy(cells[i].source, out / "cells" / field_text(results[i], "cell"),
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    }
    write_result(out, results[i]);
  }
  for (const fs::path& folder : folders) {
    for (const char* name : {"matrix.yaml", "job.slurm"}) {
      if (fs::exists(folder / name))
        fs::copy_file(folder / name, out / name, fs::copy_options::skip_existing);
    }
  }
  write_tables(out, results);
  return merged;
}

}  // namespace cnnbench
