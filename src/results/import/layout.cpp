#include "results/import/layout.hpp"

#include <algorithm>
#include "base/text.hpp"
#include "results/import/headings.hpp"
#include "schema/result.hpp"

namespace cnnbench {
namespace {

bool names_other_measure(const std::string& heading) {
  const std::string name = to_lower(heading);
  return std::ranges::any_of(
      split("time,ms),_ms,latency,param,acc,top1,top5,size,count,memory,price,cost,watt,power,"
            "note,comment,total,mean,average,score",
            ','),
      [&](const std::string& word) { return name.find(word) != std::string::npos; });
}

/// `resnet50 (images/sec)` and `resnet50 [ms]` name the model too.
std::string without_unit(const std::string& heading) {
  const std::size_t bracket = heading.find_first_of("([");
  const bool has_unit =
      bracket != std::string::npos && !unit_in(heading.substr(bracket)).is_silent();
  return has_unit ? heading.substr(0, bracket) : heading;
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
    RateColumn rate{column, {{"label", heading.substr(0, at)}, {"toolchain", heading.substr(end)}}};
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

TableLayout::TableLayout(const Grid::Row& headings, const Grid::Row* first) {
  is_ours = has_heading(headings, "rate") && has_heading(headings, "unit");
  for (std::size_t column = 0; column < headings.fields.size(); ++column)
    is_ours = is_ours || rate_of_report(headings, column);
  std::vector<std::size_t> unknown;
  for (std::size_t column = 0; column < headings.fields.size(); ++column) {
    if (!read_heading(headings, column)) unknown.push_back(column);
  }
  if (rates.empty() && fields.contains("rate")) rates.push_back({fields["rate"]});
  const bool by_row = fields.contains("model");
  if (!by_row && (rates.empty() || !rates[0].facts.contains("model"))) rates.clear();
  if (by_row && rates.empty() && first != nullptr && known_model(first->at(fields["model"]))) {
    // Anything else in such a table could be a time or a size, so only plain names count as
    // systems.
    for (const std::size_t column : unknown) {
      if (names_other_measure(headings.at(column))) {
        rates.clear();
        break;
      }
      rates.push_back({column, {{"system", headings.at(column)}}});
    }
  } else if (!by_row && !rates.empty()) {
    for (const std::size_t column : unknown) {
      const std::string sample = first != nullptr ? first->at(column) : "";
      const bool figure = sample.find_first_not_of("0123456789.,- ") == std::string::npos;
      if (column > 0 && figure && !names_other_measure(headings.at(column)))
        rates.push_back({column, {{"model", headings.at(column)}}});
    }
    if (fields.contains("device_name")) fields.emplace("system", fields["device_name"]);
    if (rates[0].column > 0 && column_meaning(headings.at(0)).empty()) fields.emplace("system", 0);
  }
  for (RateColumn& rate : rates) {
    const std::string heading = to_lower(headings.at(rate.column));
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
  } else if (const auto model = known_model(without_unit(heading))) {
    rates.push_back({column, {{"model", *model}}});
  } else if (!meaning.empty()) {
    fields.emplace(meaning, column);
  } else {
    return heading.empty();
  }
  return true;
}

}  // namespace cnnbench
