#include "system/audit/job_output.hpp"

#include "base/units.hpp"
#include "system/audit/ticket.hpp"

namespace cnnbench::audit {
namespace {

constexpr std::size_t kMostNodeRows = 16;
constexpr std::size_t kMostJobsWithTickets = 10;

std::string figure_or_dash(const std::optional<double>& value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

std::string hours_text(const std::optional<double>& hours) {
  return figure_or_dash(hours, hours < 1 ? 3 : hours < 100 ? 1 : 0);
}

std::string aligned_rows(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    text += fmt::format("{}\n", trim(line));
  }
  return text;
}

std::string busy_cores_text(const AuditSummary& use) {
  return fmt::format("{:.1f} of {}", use.cores_busy, use.cores_granted);
}

/// Such as `1 unused, 3 busy`.
std::string gpu_states_text(const std::vector<GpuState>& gpus) {
  std::map<GpuState, int> counts;
  for (const GpuState state : gpus) ++counts[state];
  const auto text = [](auto& count) {
    return fmt::format("{} {}", count.second, name_of(count.first));
  };
  return gpus.empty() ? "-" : join(each(counts, text), ", ");
}

std::string codes_text(const AuditSummary& use) {
  return join(each(use.findings, &Finding::code), ", ");
}

std::string nodes_table(const JobReport& job) {
  std::vector<const JobPart*> parts;
  for (const JobPart& part : job.parts) {
    if (part.answered()) parts.push_back(&part);
  }
  std::ranges::stable_sort(parts, std::greater{},
                           [](auto* part) { return waste_of(*part).weight; });
  const std::size_t hidden = parts.size() - std::min(parts.size(), kMostNodeRows);
  parts.resize(parts.size() - hidden);
  std::vector<std::vector<std::string>> rows{{"node", "job", "cores busy", "GPUs", "findings"}};
  for (const JobPart* part : parts) {
    const NodeReport& node = part->report;
    rows.push_back({part->share.node, part->label, busy_cores_text(node.summary),
                    gpu_states_text(each(node.gpus, &GpuReport::state)), codes_text(node.summary)});
  }
  return aligned_rows(rows) +
         (hidden == 0
              ? ""
              : fmt::format("{} more nodes waste no more than these; --json has them all.\n",
                            hidden));
}

std::string problems_text(const JobReport& job) {
  std::map<std::string, std::vector<std::string>> hosts;
  for (const JobPart& part : job.parts) {
    if (!part.answered()) hosts[part.report.problem].push_back(part.share.node);
  }
  std::string text;
  for (const auto& [problem, names] : hosts)
    text += fmt::format("Job {} was not measured on {}: {}\n", job.job, join(names, ", "), problem);
  return text;
}

std::string tickets_text(const JobReport& job, const JobTotals& totals) {
  std::string text;
  for (const JobFinding& finding : totals.findings) {
    text += fmt::format("\nFor a ticket about job {} (`{}`):\n{}", job.job, finding.code,
                        paragraph(ticket_text(job, totals, finding)));
  }
  return text;
}

void put_waste(Json& json, const Waste& waste) {
  json["cores_wasted"] = encode(waste.cores);
  json["gpus_wasted"] = encode(waste.gpus);
  json["estimated_wasted_core_hours"] = encode(waste.core_hours);
  json["estimated_wasted_gpu_hours"] = encode(waste.gpu_hours);
}

Json part_to_json(const JobPart& part) {
  Json json{{"host", part.share.node}, {"job", part.label}};
  json["elapsed_seconds"] = encode(part.elapsed_seconds);
  json["problem"] = part.answered() ? Json() : Json(part.report.problem);
  if (!part.answered()) return json;
  json.update(encode(part.report.summary));
  json["gpus"] = encode(part.report.gpus);
  put_waste(json, waste_of(part));
  return json;
}

}  // namespace

Json job_to_json(const JobReport& job) {
  const JobTotals totals(job);
  Json json{{"job", job.job},        {"user", job.user}, {"name", job.name},
            {"hosts", totals.hosts}, {"date", job.date}, {"status", totals.status}};
  json.update(report_to_json(totals.sum));
  json["verdict"] = totals.verdict;
  json["details_host"] = nullptr;
  if (totals.worst != nullptr) {
    json["details_host"] = totals.worst->share.node;
    for (const char* name : {"load_by_cpu", "software", "memory", "threads", "timeline"}) {
      if (const Json* detail = totals.worst->report.details.find(name)) json[name] = *detail;
    }
  } else {
    for (Json& value : json) {
      if (value.is_number()) value = nullptr;
    }
  }
  for (std::size_t i = 0; i < totals.findings.size(); ++i) {
    json["findings"][i]["hosts"] = totals.findings[i].hosts;
    json["findings"][i]["ticket"] = ticket_text(job, totals, totals.findings[i]);
  }
  put_waste(json, totals.waste);
  json["nodes"] = each(job.parts, part_to_json);
  return json;
}

std::string job_text(const JobReport& job) {
  const JobTotals totals(job);
  std::string text =
      fmt::format("{} on {}, at {}\n\n", job_title(job), some_hosts(totals.hosts), job.date);
  if (totals.worst != nullptr) {
    const NodeReport& shown = totals.worst->report;
    if (!shown.text.empty())
      text += fmt::format("On {}:\n{}\n", totals.worst->share.node, shown.text);
    text += nodes_table(job) + tickets_text(job, totals) + "\n";
  }
  for (const std::string& note : totals.sum.notes) {
    if (text.find(note) == std::string::npos) text += "Note: " + note + "\n";
  }
  if (totals.waste.weight > 0) {
    text += fmt::format(
        "If its whole run was like these {}, the job has wasted about {} core-hours{} so far.\n",
        format_duration(totals.sum.seconds), hours_text(totals.waste.core_hours),
        totals.waste.gpu_hours > 0 ? " and " + hours_text(totals.waste.gpu_hours) + " GPU-hours"
                                   : "");
  }
  return text + problems_text(job) + totals.verdict + "\n";
}

std::string ranking_text(const std::vector<JobReport>& jobs) {
  std::vector<std::vector<std::string>> rows{
      {"job", "user", "nodes", "cores busy", "GPUs", "core-hours*", "GPU-hours*", "findings"}};
  std::string problems;
  std::string tickets;
  std::size_t with_findings = 0;
  for (const JobReport& job : jobs) {
    const JobTotals totals(job);
    const std::string status = totals.status == "complete" ? "" : "(" + totals.status + ") ";
    rows.push_back({job.job, job.user, some_hosts(totals.hosts, 2),
                    totals.worst != nullptr ? busy_cores_text(totals.sum) : "-",
                    gpu_states_text(totals.gpus), hours_text(totals.waste.core_hours),
                    hours_text(totals.gpus.empty() ? std::nullopt : totals.waste.gpu_hours),
                    status + codes_text(totals.sum)});
    problems += problems_text(job);
    if (!totals.findings.empty() && ++with_findings <= kMostJobsWithTickets)
      tickets += tickets_text(job, totals);
  }
  if (with_findings > kMostJobsWithTickets) {
    tickets += fmt::format("\n{} more jobs have findings; --json has their tickets too.\n",
                           with_findings - kMostJobsWithTickets);
  }
  return aligned_rows(rows) +
         "* Wasted so far. This is an estimate: what was idle in the sample, times how long the "
         "job "
         "has run.\n" +
         (problems.empty() ? "" : "\n") + problems + tickets;
}

std::string paragraph(const std::string& text) {
  constexpr std::size_t kWidth = 100;
  std::vector<std::string> lines{" "};
  for (const std::string& word : split(text, ' ')) {
    if (lines.back().size() + word.size() >= kWidth) lines.emplace_back(" ");
    lines.back() += " " + word;
  }
  return join(lines, "\n") + "\n";
}

std::string fit_for_terminal(std::string_view text) {
  std::string safe;
  unsigned char before = 0;
  for (const unsigned char byte : text) {
    const bool is_c1 = before == 0xC2 && byte >= 0x80 && byte < 0xA0;
    if (is_c1) safe.pop_back();
    const bool is_control = is_c1 || (byte < 0x20 && byte != '\n') || byte == 0x7F;
    safe += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, static_cast<char>(byte));
    before = byte;
  }
  return safe;
}

}  // namespace cnnbench::audit
