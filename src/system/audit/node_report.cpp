#include "system/audit/node_report.hpp"

#include "system/audit/findings.hpp"
#include "system/audit/fixes.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

void add_gpu_findings(Report& report, const std::vector<GpuReport>& gpus) {
  std::map<GpuState, std::vector<int>> numbers;
  std::vector<double> starved;
  for (const GpuReport& gpu : gpus) {
    numbers[gpu.state].push_back(gpu.index);
    if (gpu.state == GpuState::kStarved) starved.push_back(*gpu.utilisation);
  }
  const auto which = [&](GpuState state) {
    return fmt::format("{} of {} GPUs (Slurm's index {})", numbers[state].size(), gpus.size(),
                       format_cpus(numbers[state]));
  };
  std::vector<Finding>& findings = report.findings;
  // The diagnosis knows only the busiest GPU, and takes an idle one for starved.
  if (starved.empty()) {
    std::erase_if(findings, [](const Finding& finding) { return finding.code == "gpu_starved"; });
  } else if (std::ranges::count(findings, "gpu_starved", &Finding::code) == 0) {
    findings.push_back({"gpu_starved",
                        fmt::format("{} worked for {:.0f}% of the time", which(GpuState::kStarved),
                                    100 * mean(starved)),
                        Fixes(report).for_serial()});
  }
  if (numbers.contains(GpuState::kUnused)) {
    const std::size_t used = gpus.size() - numbers[GpuState::kUnused].size();
    findings.push_back({"gpu_unused", "no program had opened " + which(GpuState::kUnused),
                        used == 0 ? "# ask for no GPU, or load a build of the program that uses one"
                                  : fmt::format("sbatch --gpus-per-node={} JOB  # or start a "
                                                "process for each GPU",
                                                used)});
  }
  if (numbers.contains(GpuState::kIdle)) {
    findings.push_back({"gpu_idle", which(GpuState::kIdle) + " did no work",
                        "# move the work that needs no GPU into a job of its own"});
  }
  if (numbers.contains(GpuState::kUnknown))
    report.notes.push_back("the use of " + which(GpuState::kUnknown) + " cannot be read");
}

}  // namespace

NodeReport make_node_report(const Share& share, Report report, std::vector<GpuReport> gpus) {
  if (!gpus.empty()) {
    // The job may also have opened the GPUs of its neighbours.
    report.gpu_utilisation.reset();
    for (const GpuReport& gpu : gpus) raise_to<double>(report.gpu_utilisation, gpu.utilisation);
    diagnose(report, CpuMap("/"));
  }
  if (report.threads.empty()) {
    const auto works = [](const GpuReport& gpu) { return gpu.state >= GpuState::kStarved; };
    if (std::ranges::any_of(gpus, works))
      return {share.job, "its GPUs work, but its processes cannot be seen, as in a container"};
    if (share.cores == 0) return {share.job, "it has no process here, and its cores are not known"};
    report.cores_granted = report.cores_allowed = share.cores;
    report.findings = {{"node_unused", "the job had no process on the node",
                        "# give back the nodes that it does not need, or start it there with srun",
                        static_cast<double>(share.cores)}};
  }
  if (!gpus.empty()) add_gpu_findings(report, gpus);
  if (report.seconds < 1) report.findings.clear();
  if (share.brief) {
    report.timeline.clear();
    report.threads.resize(std::min<std::size_t>(report.threads.size(), 8));
  }
  return {.job = share.job,
          .summary = static_cast<const AuditSummary&>(report),
          .cores_unexplained = report.cores_unexplained,
          .notes = report.notes,
          .gpus = std::move(gpus),
          .details = decoded<Facts>(report_to_json(report)),
          .text = report.timeline.empty() || report.threads.empty() ? "" : details_text(report)};
}

}  // namespace cnnbench::audit
