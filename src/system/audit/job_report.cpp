#include "system/audit/job_report.hpp"

namespace cnnbench::audit {
namespace {

/// In the order of first appearance.
std::vector<std::string> without_repeats(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

std::vector<JobFinding> merge_findings(const std::vector<const JobPart*>& parts) {
  std::vector<std::pair<Finding, std::string>> all;
  for (const JobPart* part : parts) {
    for (const Finding& finding : part->report.summary.findings)
      all.emplace_back(finding, part->share.node);
  }
  std::ranges::stable_sort(all, std::greater{}, [](auto& entry) { return entry.first.cores_lost; });
  std::vector<JobFinding> merged;
  for (const auto& [finding, host] : all) {
    const auto known = std::ranges::find(merged, finding.code, &Finding::code);
    if (known == merged.end()) {
      merged.push_back({finding, {host}});
    } else {
      known->cores_lost += finding.cores_lost;
      known->hosts.push_back(host);
    }
  }
  for (JobFinding& finding : merged) finding.hosts = without_repeats(finding.hosts);
  std::ranges::stable_sort(merged, std::greater{}, &Finding::cores_lost);
  return merged;
}

void add_node(Report& sum, const NodeReport& node) {
  sum.seconds = std::max(sum.seconds, node.summary.seconds);
  for (const auto cores : {&Report::cores_granted, &Report::cores_allowed})
    sum.*cores += node.summary.*cores;
  for (const auto cores :
       {&Report::cores_busy, &Report::cores_queued, &Report::cores_foreign, &Report::cores_stolen})
    sum.*cores += node.summary.*cores;
  sum.cores_unexplained += node.cores_unexplained;
  raise_to<double>(sum.gpu_utilisation, node.summary.gpu_utilisation);
  sum.notes.insert(sum.notes.end(), node.notes.begin(), node.notes.end());
}

std::string job_verdict(const JobTotals& totals, std::size_t missing) {
  std::string more;
  const auto unknown = std::ranges::count(totals.gpus, GpuState::kUnknown);
  if (const auto known = std::ssize(totals.gpus) - unknown; known > 0)
    more +=
        fmt::format(", and {} of {} GPUs", std::ranges::count(totals.gpus, GpuState::kBusy), known);
  const auto leave_out = [&](auto count, const char* thing, const char* why) {
    if (count > 0)
      more += fmt::format(", not counting {} that {}",
                          counted(static_cast<std::int64_t>(count), thing), why);
  };
  leave_out(unknown, "GPU", "cannot be read");
  leave_out(missing, "node", "gave no answer");
  return verdict_line(totals.sum, more,
                      totals.waste.cores > 0       ? "no cause was found"
                      : missing > 0 || unknown > 0 ? "the audit is incomplete"
                                                   : "nothing is wrong");
}

}  // namespace

Waste waste_of(const JobPart& part) {
  const AuditSummary& use = part.report.summary;
  if (!part.answered() || use.seconds < 1) return {};
  // Time that others took from the job's threads is no waste of the job's.
  double cores = use.cores_granted - use.cores_busy - use.cores_stolen -
                 std::min(use.cores_foreign, use.cores_queued);
  if (cores < 0.2 * use.cores_granted) cores = 0;
  Waste waste{};
  const std::vector<GpuReport>& gpus = part.report.gpus;
  if (gpus.empty()) waste.gpus = 0;
  double busy_share = 0;
  for (const GpuReport& gpu : gpus) {
    const bool busy = gpu.state == GpuState::kBusy;
    if (gpu.utilisation) add_to(waste.gpus, busy ? 0 : 1 - *gpu.utilisation);
    if (busy) ++busy_share;
  }
  // The cores that go with a busy GPU are there to feed it.
  waste.cores = cores * (gpus.empty() ? 1 : 1 - busy_share / static_cast<double>(gpus.size()));
  if (!part.elapsed_seconds) return waste;
  const double hours = *part.elapsed_seconds / 3600;
  waste.core_hours = *waste.cores * hours;
  if (waste.gpus) waste.gpu_hours = *waste.gpus * hours;
  waste.weight = *waste.core_hours + waste.gpu_hours.value_or(0) * part.cores_per_gpu;
  return waste;
}

JobTotals::JobTotals(const JobReport& job)
    : hosts(without_repeats(each(job.parts, [](const JobPart& part) { return part.share.node; }))) {
  std::vector<const JobPart*> answered;
  sum.notes = job.notes;
  for (const JobPart& part : job.parts) {
    if (!part.answered()) continue;
    answered.push_back(&part);
    add_node(sum, part.report);
    for (const GpuReport& gpu : part.report.gpus) gpus.push_back(gpu.state);
    const Waste own = waste_of(part);
    for (const auto kind :
         {&Waste::cores, &Waste::gpus, &Waste::core_hours, &Waste::gpu_hours, &Waste::weight})
      add_to(waste.*kind, own.*kind);
  }
  if (answered.empty()) {
    status = job.ended ? "ended" : "no_answer";
    verdict = job.ended ? "the job stopped running during the audit, and was not measured"
                        : "no node gave an answer, so the job was not measured";
    return;
  }
  // A node without processes has no details to show.
  worst = std::ranges::max(answered, {}, [](const JobPart* part) {
    return std::pair{part->report.has_processes, waste_of(*part).weight};
  });
  sum.notes = without_repeats(sum.notes);
  findings = merge_findings(answered);
  sum.findings.assign(findings.begin(), findings.end());
  status = answered.size() < job.parts.size() ? "partial" : "complete";
  verdict = job_verdict(*this, job.parts.size() - answered.size());
}

void rank_by_waste(std::vector<JobReport>& jobs) {
  std::map<std::string, std::optional<double>> weights;
  for (const JobReport& job : jobs) weights[job.job] = JobTotals(job).waste.weight;
  std::ranges::stable_sort(jobs, std::greater{},
                           [&](const JobReport& job) { return weights[job.job]; });
}

}  // namespace cnnbench::audit
