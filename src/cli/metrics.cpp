#include "cli/metrics.hpp"

#include <cmath>

#include "base/dates.hpp"
#include "base/fold.hpp"
#include "results/folder/prometheus.hpp"

namespace cnnbench {
namespace {

/// node_exporter joins the files of a folder, so the file's name keeps their series apart.
Gauges gauges_for(const fs::path& file) { return Gauges({{"report", file.stem().string()}}); }

std::optional<double> unix_time(const std::string& date) {
  const auto days = days_since_1970(date);
  return days ? std::optional(std::round(*days * 24 * 3600)) : std::nullopt;
}

void add_cell_gauges(Gauges& gauges, const Result& result) {
  const auto swept =
      each(result.swept, [](const auto& entry) { return entry.first + "=" + entry.second; });
  // The cell's name is unique in its folder. The host is left out, since Slurm may pick another
  // each night.
  Gauges::Labels labels{{"cell", result.cell},           {"system", result.system},
                        {"model", result.model},         {"device", result.label},
                        {"toolchain", result.toolchain}, {"sweep", join(swept, ",")}};
  const auto set = [&](const char* name, const char* help, std::optional<double> value) {
    if (value) gauges.set(name, help, labels, *value);
  };
  set("cell_ok", "1 if the cell is ok, else 0.", result.ok() ? 1 : 0);
  set("cell_timestamp_seconds", "When the cell's first run started.", unix_time(result.date));
  if (!result.ok()) return;
  set("cell_repeats", "The processes behind the rate and its interval.", result.repeats);
  labels["unit"] = result.unit;
  set("cell_rate", "The cell's rate, in the unit that its label gives.", result.rate);
  set("cell_rate_low", "The lower end of the rate's 95% interval.", result.ci_low);
  set("cell_rate_high", "The upper end of the rate's 95% interval.", result.ci_high);
}

}  // namespace

void write_result_metrics(const fs::path& file, bool passed, const std::vector<Result>& results,
                          const std::vector<NodeVerdict>& nodes) {
  Gauges gauges = gauges_for(file);
  gauges.set("passed", "1 if the command found all well, else 0.", {}, passed ? 1 : 0);
  for (const Result& result : results) add_cell_gauges(gauges, result);
  for (const NodeVerdict& node : nodes) {
    gauges.set_state("node_verdict", "1 for the node's verdict in an acceptance test.",
                     {{"node", node.name}}, "verdict", {"pass", "fail", "not run"}, node.verdict);
    if (node.lowest_ratio) {
      gauges.set("node_lowest_ratio", "The lowest of the node's rates over those of its peers.",
                 {{"node", node.name}}, *node.lowest_ratio);
    }
  }
  gauges.write(file);
}

void write_health_metrics(const fs::path& file, const HealthReport& report) {
  Gauges gauges = gauges_for(file);
  const std::vector<std::string> states = names_of(Health{}).all;
  gauges.set_state("health_status", "1 for the worst status of the node's checks.",
                   {{"node", report.host}}, "status", states, name_of(report.status));
  if (const auto time = unix_time(report.date))
    gauges.set("health_timestamp_seconds", "When the checks ran.", {{"node", report.host}}, *time);
  // A check may find several things in one component, and the worst is set last.
  std::vector<HealthCheck> checks = report.checks;
  std::ranges::sort(checks, {}, &HealthCheck::status);
  for (const HealthCheck& check : checks) {
    gauges.set_state(
        "health_check_status", "1 for the status of one check of one component.",
        {{"node", report.host}, {"check", check.check}, {"component", check.component}}, "status",
        states, name_of(check.status));
  }
  gauges.write(file);
}

}  // namespace cnnbench
