#include "results/import/layout.hpp"

#include <algorithm>
#include <set>
#include "base/fold.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "results/import/headings.hpp"
#include "schema/result.hpp"

namespace cnnbench {
namespace {

using Rows = TableLayout::Rows;
using Content = Grid::Content;

/// `resnet50 (images/sec)` and `resnet50 [ms]` name the model too.
std::string without_unit(const std::string& heading) {
  const std::string narrow = in_half_width(heading);
  const std::size_t bracket = narrow.find_first_of("([");
  const bool has_unit =
      bracket != std::string::npos && !unit_in(narrow.substr(bracket)).is_silent();
  return has_unit ? std::string(trim(narrow.substr(0, bracket))) : heading;
}

/// Words in another script may tell two columns of one model apart, so they stay in its name.
std::optional<std::string> model_in_heading(const std::string& heading) {
  const std::string name = without_unit(heading);
  if (auto model = known_model(name)) return model;
  std::string ascii = name;
  std::erase_if(ascii, [](unsigned char c) { return c >= 0x80; });
  return known_model(ascii) ? std::optional(name) : std::nullopt;
}

std::ptrdiff_t count_in(Rows body, std::size_t column, Content content) {
  return std::ranges::count(body, content,
                            [&](const Grid::Row& row) { return Grid::content_of(row.at(column)); });
}

/// By most of its fields, so that a slip in one is an error and does not hide the column.
bool holds_figures(Rows body, std::size_t column) {
  const auto figures =
      count_in(body, column, Content::kNumber) + count_in(body, column, Content::kOutOfMemory);
  return figures > 0 && figures >= count_in(body, column, Content::kText);
}

bool numbers_the_rows(Rows body, std::size_t column) {
  const auto first = body.empty() ? std::nullopt : parse_integer(body[0].at(column));
  return first && (*first == 0 || *first == 1) && holds_figures(body, column);
}

std::size_t distinct_rows(Rows body, const std::vector<std::size_t>& columns) {
  std::set<std::vector<std::string>> rows;
  for (const Grid::Row& row : body)
    rows.insert(each(columns, [&](std::size_t column) { return row.at(column); }));
  return rows.size();
}

/// A spreadsheet may have changed the letter case of a whole heading, and so of our own names in
/// it.
std::map<std::string, std::string> names_in_report(std::string label, std::string toolchain,
                                                   bool is_recased) {
  for (const std::string ours : {"CPUx", "GPUx"}) {
    if (is_recased && to_lower(label).starts_with(to_lower(ours)))
      label = to_lower(label).replace(0, ours.size(), ours);
  }
  if (is_recased && to_lower(toolchain) == "native") toolchain = "native";
  return {{"label", replace_all(label, "+cpu", is_recased ? "+CPU" : "+cpu")},
          {"toolchain", toolchain}};
}

bool has_heading(const Grid::Row& headings, const char* text) {
  return std::ranges::count(headings.fields, text) > 0;
}

/// A heading of `table.csv` is a device, a metric and a toolchain.
std::optional<RateColumn> rate_of_report(const Grid::Row& headings, std::size_t column) {
  const std::string heading = headings.at(column);
  const std::string lower = to_lower(heading);
  for (const std::string unit : {kImagesPerSecond, kTokensPerSecond, kSamplesPerSecond,
                                 kGigabytesPerSecond, kTeraflopsPerSecond, "rate"}) {
    const std::string metric = " " + to_lower(unit_in_words(unit)) + " ";
    const std::size_t at = lower.find(metric);
    if (at == std::string::npos) continue;
    const std::size_t end = at + metric.size();
    const bool is_recased = heading.substr(at, metric.size()) != " " + unit_in_words(unit) + " ";
    RateColumn rate{column,
                    names_in_report(heading.substr(0, at), heading.substr(end), is_recased)};
    const std::string time = lower.substr(0, at) + " time (seconds) " + lower.substr(end);
    for (std::size_t other = 0; other < headings.fields.size(); ++other) {
      if (to_lower(headings.at(other)) == time) rate.time_column = other;
    }
    if (unit == kImagesPerSecond) return rate;
    if (unit != "rate") rate.own_unit = unit;
    if (rate.time_column && (unit != "rate" || has_heading(headings, "unit"))) return rate;
  }
  return std::nullopt;
}

}  // namespace

TableLayout::TableLayout(const Grid::Row& headings, Rows body) {
  is_ours = has_heading(headings, "rate") && has_heading(headings, "unit");
  for (std::size_t column = 0; column < headings.fields.size(); ++column)
    is_ours = is_ours || rate_of_report(headings, column);
  std::vector<std::size_t> unknown;
  const auto has = [&](const char* name) {
    return std::ranges::count(headings.fields, name, to_lower) > 0;
  };
  for (std::size_t column = 0; column < headings.fields.size(); ++column) {
    // As in `model,CPU,GPU`, where it heads rates and not the names of cards.
    const bool is_system = to_lower(headings.at(column)) == "gpu" && has("cpu") && has("model") &&
                           holds_figures(body, column);
    if (is_system || !read_heading(headings, column)) unknown.push_back(column);
  }
  if (rates.empty() && fields.contains("rate")) rates.push_back({fields["rate"]});
  const bool by_column = std::ranges::any_of(
      rates, [](const RateColumn& rate) { return rate.facts.contains("model"); });
  if (by_column) {
    add_models(headings, body, unknown);
  } else {
    if (!fields.contains("model")) find_models_in_rows(body, unknown);
    if (!fields.contains("model")) {
      if (!std::exchange(rates, {}).empty())
        lacks = "there is a column of rates, but no `model` column";
    } else if (rates.empty()) {
      add_systems(headings, body, unknown);
    }
  }
  read_units(headings);
}

/// For a heading that is empty, or in another language.
void TableLayout::find_models_in_rows(Rows body, std::vector<std::size_t>& unknown) {
  // Under a title there are headings, and not yet figures.
  if (body.empty() || std::ranges::count(body[0].fields, Content::kNumber, Grid::content_of) == 0)
    return;
  const auto found = std::ranges::find_if(unknown, [&](std::size_t column) {
    const auto known = [&](const Grid::Row& row) {
      return known_model(row.at(column)).has_value();
    };
    return 2 * std::ranges::count_if(body, known) >= std::ssize(body);
  });
  if (found == unknown.end()) return;
  fields["model"] = *found;
  unknown.erase(found);
}

void TableLayout::add_systems(const Grid::Row& headings, Rows body,
                              const std::vector<std::size_t>& unknown) {
  const auto is_known = [&](const Grid::Row& row) {
    return known_model(row.at(fields["model"])).has_value();
  };
  // `Model` also heads lists of cards.
  if (std::ranges::none_of(body, is_known)) {
    lacks =
        "there is a `model` column, but no column of rates, and no row names a network that "
        "cnnbench knows";
    return;
  }
  lacks = "there is a `model` column, but no column holds plain numbers that could be rates";
  for (const std::size_t column : unknown) {
    const std::string heading = headings.at(column);
    if (heading.empty() || !holds_figures(body, column)) {
      unused.push_back(column);
    } else if (const auto batch = batch_in_heading(without_unit(heading))) {
      rates.push_back({.column = column, .batch_size = batch});
    } else if (!names_other_measure(heading)) {
      rates.push_back({column, {{"system", without_unit(heading)}}});
    } else {
      lacks = fmt::format("the column {} is no rate, so its neighbours may be none either",
                          quote(heading));
      return rates.clear();
    }
  }
}

void TableLayout::add_models(const Grid::Row& headings, Rows body,
                             std::vector<std::size_t> unknown) {
  // Beside a column for each network, `Model` is that of the hardware.
  if (auto model = fields.extract("model");
      model && !fields.emplace("device_name", model.mapped()).second)
    unknown.insert(std::ranges::lower_bound(unknown, model.mapped()), model.mapped());
  if (fields.contains("device_name")) fields.emplace("system", fields["device_name"]);
  name_rows(body, unknown);
  for (const std::size_t column : unknown) {
    const std::string heading = headings.at(column);
    if (column > 0 && holds_figures(body, column) && !names_other_measure(heading)) {
      rates.push_back({column, {{"model", without_unit(heading)}}});
    } else {
      unused.push_back(column);
    }
  }
}

/// Rows that only a text before the figures tells apart are different systems, and not repeats.
void TableLayout::name_rows(Rows body, std::vector<std::size_t>& unknown) {
  std::erase_if(unknown, [&](std::size_t column) {
    const bool is_before = column < rates[0].column;
    // A first column of figures holds names such as 3090.
    const bool has_names = holds_figures(body, column)
                               ? column == 0 && is_before && !numbers_the_rows(body, 0)
                               : count_in(body, column, Content::kText) > 0;
    if (!has_names) return false;
    if (!fields.contains("system")) {
      const bool names_each = body.size() > 1 && distinct_rows(body, {column}) == body.size();
      return (is_before || names_each) && fields.emplace("system", column).second;
    }
    std::vector<std::size_t> keys = values_in(fields);
    keys.insert(keys.end(), more_of_system.begin(), more_of_system.end());
    const std::size_t without = distinct_rows(body, keys);
    keys.push_back(column);
    if (!is_before || distinct_rows(body, keys) == without) return false;
    more_of_system.push_back(column);
    return true;
  });
}

void TableLayout::read_units(const Grid::Row& headings) {
  for (RateColumn& rate : rates) {
    const std::string heading = to_lower(in_half_width(headings.at(rate.column)));
    // In a system's name, such as `Power 9`, only what stands in brackets is a unit.
    rate.unit = unit_in(heading.substr(std::min(heading.find_first_of("(["), heading.size())));
    if (rate.unit.is_silent() && !rate.facts.contains("system")) rate.unit = unit_in(heading);
    rate.counts_samples = heading.find("amples") != std::string::npos;
    if (column_meaning(heading) == "images_per_second" && (heading.find("im") != std::string::npos))
      rate.unit = {true};
  }
}

bool TableLayout::read_heading(const Grid::Row& headings, std::size_t column) {
  const std::string heading = headings.at(column);
  const std::string meaning = is_ours ? own_column(heading) : column_meaning(heading);
  if (const auto rate = rate_of_report(headings, column)) {
    rates.push_back(*rate);
  } else if (meaning == "images_per_second") {
    rates.push_back({column});
    if (!mode_in_heading(heading).empty()) rates.back().facts["mode"] = mode_in_heading(heading);
  } else if (const auto model = model_in_heading(heading)) {
    rates.push_back({column, {{"model", *model}}});
  } else if (!meaning.empty()) {
    fields.emplace(meaning, column);
  } else {
    return false;
  }
  return true;
}

}  // namespace cnnbench
