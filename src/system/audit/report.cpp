#include "system/audit/report.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

std::string timeline_text(const Report& report) {
  constexpr std::string_view kShades = " .:-=+*#%@";
  const std::size_t moments = report.timeline.size();
  const std::size_t width = std::min<std::size_t>(moments, 60);
  std::string text = fmt::format("The job's load on each CPU over {}, from idle ' ' to full '@':\n",
                                 format_duration(report.seconds));
  for (const int cpu : report.granted) {
    std::string bar;
    for (std::size_t column = 0; column < width; ++column) {
      const std::size_t begin = moments * column / width;
      const std::size_t end = moments * (column + 1) / width;
      double load = 0;
      for (std::size_t i = begin; i < end; ++i)
        load += value_or(report.timeline[i].load, cpu, 0) / static_cast<double>(end - begin);
      bar += kShades[std::lround(std::min(load, 1.0) * (kShades.size() - 1))];
    }
    text +=
        fmt::format("{:>5} |{}| {:3.0f}%\n", cpu, bar, 100 * value_or(report.load_by_cpu, cpu, 0));
  }
  return text;
}

}  // namespace

Json report_to_json(const Report& report) {
  Json json = encode<AuditSummary>(report);
  json["verdict"] = verdict_line(report);
  json["cores_unexplained"] = report.cores_unexplained;
  json["notes"] = report.notes;
  json["software"] = encode(report.software);
  for (const char* list : {"memory", "threads", "timeline"}) json[list] = Json::array();
  for (const auto& [node, bytes] : report.memory_by_node)
    json["memory"].push_back({{"numa", node}, {"mb", bytes / kMebibyte}});
  for (const ThreadUse& thread : report.threads) {
    json["threads"].push_back({{"pid", thread.process},
                               {"tid", thread.id},
                               {"name", thread.name},
                               {"cpu_seconds", thread.cpu_seconds},
                               {"wait_seconds", thread.wait_seconds},
                               {"mask", format_cpus(thread.mask)},
                               {"migrations", thread.migrations}});
  }
  for (const Moment& moment : report.timeline)
    json["timeline"].push_back({{"seconds", moment.end_seconds}, {"load_by_cpu", moment.load}});
  return json;
}

std::string verdict_line(const Report& report, const std::string& more, const char* no_finding) {
  const std::string use =
      fmt::format("{:.1f} of {} granted cores were busy ({} allowed){}", report.cores_busy,
                  report.cores_granted, report.cores_allowed, more);
  if (report.cores_unexplained > (report.findings.empty() ? 0 : report.findings[0].cores_lost))
    return use + "; only the job's owner can see why";
  if (!report.findings.empty())
    return fmt::format("{}; the main cause is `{}`", use, report.findings[0].code);
  return use + "; " + (report.seconds < 1 ? "too short a time to say more" : no_finding);
}

std::string details_text(const Report& report) {
  std::string text = timeline_text(report) + "\n thread  CPU s  queued s  moves  mask and name\n";
  for (std::size_t i = 0; i < std::min<std::size_t>(report.threads.size(), 8); ++i) {
    const ThreadUse& thread = report.threads[i];
    text += fmt::format("{:>7} {:6.1f} {:9.1f} {:6.0f}  {} {}\n", thread.id, thread.cpu_seconds,
                        thread.wait_seconds, thread.migrations, format_cpus(thread.mask),
                        quote(thread.name));
  }
  text += "\n";
  for (const auto& [node, bytes] : report.memory_by_node)
    text += fmt::format("Memory on NUMA node {}: {}\n", node, format_bytes(bytes));
  if (report.gpu_utilisation)
    text += fmt::format("GPU use: {:.0f}%\n", 100 * *report.gpu_utilisation);
  for (const std::string& note : report.notes) text += "Note: " + note + "\n";
  for (const Finding& finding : report.findings) {
    text += fmt::format("{} ({:.1f} cores lost): {}\n  fix: {}\n", finding.code, finding.cores_lost,
                        finding.evidence, finding.fix);
  }
  return text;
}

std::string report_text(const Report& report) {
  return details_text(report) + verdict_line(report) + "\n";
}

}  // namespace cnnbench::audit
