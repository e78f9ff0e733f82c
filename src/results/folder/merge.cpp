#include "results/folder/merge.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <span>

#include "base/fold.hpp"
#include "base/text.hpp"
#include "schema/identity.hpp"

namespace cnnbench {
namespace {

/// Its row and column in the table.
std::string place_of(const Result& result) {
  return join({result.system, result.model, result.label, result.toolchain,
               json_line(encode(result.swept))},
              "\n");
}

/// Runs that an earlier merge has numbered are numbered again with the others.
void number_runs(std::vector<Result>& results) {
  std::map<std::string, int> runs;
  for (Result& result : results) {
    result.swept.remove("run");
    result.swept.set("run", std::to_string(++runs[place_of(result)]));
  }
}

void separate_rows(std::vector<Result>& results) {
  for (auto trait = all_traits().begin();; ++trait) {
    std::map<std::string, std::vector<const Result*>> places;
    for (const Result& result : results) places[place_of(result)].push_back(&result);
    if (places.size() == results.size()) return;
    if (trait == all_traits().end()) return number_runs(results);
    const auto differs = [&](const auto& place) {
      return std::ranges::any_of(place.second, [&](const Result* other) {
        return trait->value(*other) != trait->value(*place.second[0]);
      });
    };
    if (std::ranges::none_of(places, differs)) continue;
    for (Result& result : results) result.swept.set(trait->name, trait->value(result));
  }
}

/// Of two results of one cell: whether `better` leaves no reason to keep `worse`.
bool supersedes(const Result& better, const Result& worse) {
  return !worse.ok() && (better.ok() || worse.status == Status::kIncomplete);
}

/// Without what only a worker can tell of the user's own model, and so a cell that never ran lacks.
/// Its `graph_hash` covers the sizes that were asked for.
std::string planned_identity(const Result& result) {
  if (result.source_hash.empty()) return identity(result, Likeness::kSameCell);
  Result planned = result;
  planned.source_hash.clear();
  planned.image_size = planned.num_classes = planned.sequence_length = std::nullopt;
  return identity(planned, Likeness::kSameCell);
}

struct Stored {
  Result result;
  fs::path source;
};

/// Each measurement once, and of a cell that is `ok` somewhere only those.
std::vector<Stored> choose_cells(std::vector<Stored> all, std::vector<std::string>& replaced) {
  std::vector<Stored> cells;
  std::map<std::string, std::vector<std::size_t>> by_cell;
  std::set<std::string> places;
  const auto lost = std::stable_partition(
      all.begin(), all.end(), [](const Stored& own) { return !own.result.lost.has_value(); });
  for (Stored& own : std::span(all.begin(), lost)) {
    places.insert(place_of(own.result));
    std::vector<std::size_t>& like = by_cell[planned_identity(own.result)];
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
    if (own.result.status != Status::kIncomplete)
      replaced.push_back(fmt::format("{} is {}, and gives way to the same cell that is ok",
                                     own.source.string(), name_of(own.result.status)));
  }
  // Of a lost cell only its place in the table is known.
  for (Stored& own : std::span(lost, all.end())) {
    if (places.insert(place_of(own.result)).second) {
      cells.push_back(std::move(own));
    } else {
      replaced.push_back(own.result.reason + ", and another folder has such a cell");
    }
  }
  return cells;
}

/// A job that is still running renames and removes files while they are being copied.
void copy_what_remains(const fs::path& from, const fs::path& to) {
  try {
    if (fs::is_directory(from)) {
      fs::create_directories(to);
      for (const auto& entry : fs::directory_iterator(from))
        copy_what_remains(entry.path(), to / entry.path().filename());
    } else {
      fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    }
  } catch (const fs::filesystem_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
  }
}

/// Numbers one kind of name, by their old positions and then as they come.
void renumber(std::vector<Result>& results, std::string Result::*name, int Position::*position) {
  std::map<std::string, std::pair<int, std::size_t>> first;
  for (const Result& result : results)
    first.try_emplace(result.*name, result.position.*position, first.size());
  std::map<std::pair<int, std::size_t>, int> order;
  for (const auto& entry : first) order[entry.second];
  for (int number = 0; auto& entry : order) entry.second = number++;
  for (Result& result : results) result.position.*position = order[first[result.*name]];
}

}  // namespace

void arrange(std::vector<Result>& results) {
  separate_rows(results);
  renumber(results, &Result::label, &Position::device);
  renumber(results, &Result::toolchain, &Position::toolchain);
  std::set<std::string> taken;
  for (int position = 0; Result & result : results) {
    std::string name = result.cell;
    while (!taken.insert(to_lower(name)).second) name += fmt::format("-{}", position + 1);
    result.cell = name;
    result.position.cell = position++;
  }
}

Merged read_merged(const std::vector<fs::path>& folders, IfDamaged damaged) {
  std::vector<Stored> cells;
  for (const fs::path& folder : folders) {
    for (Result& result : read_results(folder, damaged)) {
      const fs::path source = folder / "cells" / result.cell;
      cells.push_back({std::move(result), source});
    }
  }
  Merged merged;
  cells = choose_cells(std::move(cells), merged.replaced);
  std::ranges::stable_sort(cells, {}, [](const Stored& cell) { return cell.result.position.cell; });
  merged.results = each(cells, &Stored::result);
  merged.sources = each(cells, &Stored::source);
  arrange(merged.results);
  return merged;
}

Merged merge_folders(const std::vector<fs::path>& folders, const fs::path& out, IfDamaged damaged) {
  Merged merged = read_merged(folders, damaged);
  const std::vector<Result>& results = merged.results;
  fs::create_directories(out / "cells");
  for (std::size_t i = 0; i < results.size(); ++i) {
    copy_what_remains(merged.sources[i], out / "cells" / results[i].cell);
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
