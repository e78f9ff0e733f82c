#include "results/folder/results.hpp"

#include <cstring>
#include <set>

#include "base/dates.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "results/folder/lost.hpp"
#include "results/folder/result_file.hpp"
#include "results/folder/tables.hpp"

namespace cnnbench {
namespace {

class Damaged : public InputError {
 public:
  using InputError::InputError;
};

/// `text` with the list or object under each of these keys left empty. Passing over a value takes
/// a tenth of the time of parsing it.
std::string hollowed(const std::string& text, std::initializer_list<std::string_view> keys) {
  const auto next = [&](std::size_t at, const char* signs) {
    return at < text.size() ? at + std::strcspn(&text[at], signs) : text.size();
  };
  std::string kept;
  std::string_view last_string;
  std::size_t from = 0;
  int depth = 0;
  for (std::size_t at = 0; (at = next(at, "\"[]{}")) < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      const std::size_t start = at + 1;
      for (at = next(start, "\"\\"); text[at] == '\\';) at = next(at + 2, "\"\\");
      last_string = std::string_view(text).substr(start, at - start);
    } else if ((c == '[' || c == '{') && ++depth == 2 &&
               std::ranges::count(keys, last_string) > 0) {
      kept.append(text, from, at + 1 - from);
      from = text.size();
    } else if ((c == ']' || c == '}') && --depth == 1) {
      from = std::min(from, at);
    }
  }
  return kept.append(text, from);
}

InputError no_results(const fs::path& folder) {
  return InputError("{}: no results here; `cnnbench run` or `import` writes such a folder",
                    folder.string());
}

enum class Detail { kWhole, kOutline };

Result parse_result(const fs::path& file, Detail detail) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 30U;
  const std::string text = read_input_file(file, kMostBytes);
  int version = 0;
  try {
    Json json =
        Json::parse(detail == Detail::kWhole ? text : hollowed(text, {"runs", "preflight"}));
    json.at("format_version").get_to(version);
    json["cell"] = file.parent_path().filename().string();
    if (version <= kFormatVersion) return result_from_json(std::move(json));
  } catch (const std::exception& error) {
    throw Damaged("{}: this is not a whole result, so `run --resume` would run its cell again: {}",
                  file.string(), error.what());
  }
  throw InputError("{}: format version {} needs a newer cnnbench", file.string(), version);
}

/// The first release stored an imported date as it was written.
void standardise_dates(std::vector<Result>& results) {
  const auto file_of = [](const Result& result) { return split(result.source, ':')[0]; };
  std::map<std::string, std::vector<std::string>> dates;
  for (const Result& result : results) {
    if (result.imported.has_value()) dates[file_of(result)].push_back(result.date);
  }
  std::map<std::string, std::optional<DateOrder>> orders;
  for (const auto& [file, own] : dates) orders[file] = order_of_dates(own);
  for (Result& result : results) {
    const std::string text = result.date;
    if (!result.imported.has_value() || text.empty()) continue;
    const std::vector<std::string> readings = read_date(text, orders[file_of(result)]);
    result.date = readings.size() == 1 ? readings[0] : "";
    if (readings.size() != 1) {
      result.warnings.push_back(
          fmt::format("the date {} {}", quote(text),
                      readings.empty() ? "could not be read" : "may be " + join(readings, " or ")));
    }
  }
}

std::vector<Result> read_cells(const fs::path& folder, IfDamaged damaged, Detail detail) {
  if (!fs::is_directory(folder / "cells")) return {};
  std::vector<Result> results;
  std::map<std::string, std::string> unreadable;
  for (const auto& entry : fs::directory_iterator(folder / "cells")) {
    const std::string name = entry.path().filename();
    const fs::path file = entry.path() / "result.json";
    try {
      if (fs::exists(file)) {
        results.push_back(parse_result(file, detail));
        if (detail == Detail::kOutline && results.back().unparsed.empty())
          results.back().stored.reset();
      } else if (entry.is_directory() && !name.starts_with('.')) {
        unreadable[name] = file.string() + " is missing";
      }
    } catch (const Damaged&) {
      if (damaged == IfDamaged::kRefuse) throw;
      unreadable[name] = file.string() + " is damaged";
    }
  }
  std::ranges::move(lost_results(folder, results, unreadable), std::back_inserter(results));
  std::ranges::sort(results, {}, [](const Result& r) { return std::tie(r.position.cell, r.cell); });
  standardise_dates(results);
  return results;
}

void add_result_folders(const fs::path& path, const std::string& marker, int depth,
                        std::vector<fs::path>& found) {
  if (fs::is_directory(path / "cells") || fs::is_regular_file(path / marker))
    return found.push_back(path);
  std::set<fs::path> inside;
  for (const auto& entry : fs::directory_iterator(path)) {
    if (depth > 0 && entry.is_directory() && !entry.path().filename().string().starts_with('.'))
      inside.insert(entry.path());
  }
  for (const fs::path& folder : inside) add_result_folders(folder, marker, depth - 1, found);
}

}  // namespace

std::vector<Result> read_results(const fs::path& folder, IfDamaged damaged) {
  return read_cells(folder, damaged, Detail::kWhole);
}

std::vector<Result> read_outlines(const fs::path& folder, IfDamaged damaged) {
  return read_cells(folder, damaged, Detail::kOutline);
}

Result read_result(const fs::path& folder, const std::string& cell) {
  return parse_result(folder / "cells" / cell / "result.json", Detail::kWhole);
}

std::vector<fs::path> find_result_folders(const std::vector<fs::path>& paths,
                                          const std::string& marker) {
  constexpr int kDeepest = 4;
  std::vector<fs::path> found;
  for (const fs::path& path : paths) {
    const std::size_t before = found.size();
    if (fs::is_directory(path)) add_result_folders(path, marker, kDeepest, found);
    if (found.size() == before) throw no_results(path);
  }
  std::set<fs::path> seen;
  std::erase_if(found,
                [&](const fs::path& path) { return !seen.insert(fs::canonical(path)).second; });
  return found;
}

std::vector<Result> require_results(const fs::path& folder) {
  std::vector<Result> results = read_results(folder);
  if (results.empty()) throw no_results(folder);
  return results;
}

void set_rate(Result& result, const Estimate& rate) {
  result.rate = rate.value;
  if (result.counts_images()) result.images_per_second = rate.value;
  if (!rate.has_interval()) return;
  result.ci_low = rate.low();
  result.ci_high = rate.high();
  result.ci_scope = result.interval_scope();
  result.degrees_of_freedom = rate.degrees;
}

void set_time_to_target(Result& result, const std::vector<Evaluation>& reached) {
  result.accuracy = median(each(reached, &Evaluation::accuracy));
  result.seconds_to_target = median(each(reached, &Evaluation::seconds));
}

void write_result(const fs::path& folder, const Result& result) {
  const fs::path own = folder / "cells" / result.cell;
  fs::create_directories(own);
  write_file(own / "result.json", json_document(result_to_json(result)));
}

void write_tables(const fs::path& folder, const std::vector<Result>& results) {
  write_file(folder / "results.csv", to_csv(results_sheet(results)));
  write_file(folder / "table.csv", to_csv(report_sheet(results)));
  write_links(folder, results);
}

void write_links(const fs::path& folder, const std::vector<Result>& results) {
  if (const Sheet links = links_sheet(results); links.size() > 1) {
    write_file(folder / "links.csv", to_csv(links));
  } else {
    fs::remove(folder / "links.csv");
  }
}

}  // namespace cnnbench
