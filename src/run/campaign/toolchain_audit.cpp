#include "run/campaign/toolchain_audit.hpp"

#include <iostream>

#include "base/process.hpp"
#include "base/units.hpp"
#include "results/folder/sheet.hpp"
#include "run/launch/launch.hpp"

namespace cnnbench {
namespace {

ToolchainAudit audit_under(const Toolchain& toolchain, const Machine& machine,
                           const std::vector<std::string>& command, double seconds) {
  const TemporaryFolder folder;
  std::string line = "exec";
  for (const std::string& word : command) line += " " + shell_quote(word);
  write_file(folder.path() / "command.sh", line + "\n");
  // A command sees only the GPUs of its cell, and this one is to see all.
  Cell cell{.model = "trivial",
            .device = {machine.gpus > 0 ? Device::kGpu : Device::kCpu, complete({}, machine),
                       machine.gpus},
            .toolchain = toolchain};
  cell.toolchain.engine = Engine::kCommand;
  cell.toolchain.inherits_threads = true;
  cell.toolchain.command = "source " + shell_quote((folder.path() / "command.sh").string());
  const Launch launch = prepare(cell, machine);
  write_file(folder.path() / "run.sh", launch.script);
  const RunFiles files(folder.path(), 1);
  Watch watch{.timeout_seconds = std::isfinite(seconds) ? seconds : 0, .timed_throughout = true};
  for (const Core& core : machine.topology.cores)
    watch.cpus.insert(watch.cpus.end(), core.cpus.begin(), core.cpus.end());
  const Observation seen = supervise(folder.path() / "run.sh", files.events, files.log, watch);
  std::cerr << read_file(files.log);
  const int status = seen.ending == Ending::kTimeLimit ? 0 : seen.exit.shell_status();
  return {toolchain, status, seen.exit.wall_seconds, seen.audit.value_or(audit::Report{}),
          seen.last_words};
}

std::string verdict(const std::vector<ToolchainAudit>& audits) {
  std::vector<const ToolchainAudit*> ran;
  for (const ToolchainAudit& audit : audits) {
    if (audit.status == 0) ran.push_back(&audit);
  }
  if (ran.size() < 2)
    return "the command must succeed under two toolchains to tell the script from the build";
  const auto [worst, best] = std::ranges::minmax(
      ran, {}, [](const ToolchainAudit* audit) { return audit->report.cores_busy; });
  const auto cause = [](const ToolchainAudit& audit) {
    return audit.report.findings.empty() ? ""
                                         : fmt::format("; {}: {}", audit.report.findings[0].code,
                                                       audit.report.findings[0].evidence);
  };
  if (best->report.cores_busy - worst->report.cores_busy >
      std::max(0.3, best->report.cores_busy / 4)) {
    const std::vector<std::string>& modules = worst->toolchain.modules;
    return fmt::format(
        "the build is at fault: {}{} keeps {:.1f} cores busy, and {} keeps {:.1f}{}",
        worst->toolchain.name, modules.empty() ? "" : " (module " + join(modules, ", ") + ")",
        worst->report.cores_busy, best->toolchain.name, best->report.cores_busy, cause(*worst));
  }
  if (best->report.findings.empty()) return "every toolchain keeps the cores busy";
  const std::string& code = best->report.findings[0].code;
  const bool own_fault = code == "serial" || code == "waiting" || code == "oversubscribed";
  return fmt::format("{} is at fault: no toolchain does better{}",
                     own_fault ? "the script" : "what they all share", cause(*best));
}

}  // namespace

std::vector<ToolchainAudit> audit_under_toolchains(const std::vector<Cell>& cells,
                                                   const Machine& machine,
                                                   const std::vector<std::string>& command,
                                                   double seconds) {
  std::vector<ToolchainAudit> audits;
  std::set<std::string> done;
  for (const Cell& cell : cells) {
    if (!done.insert(cell.toolchain.name).second) continue;
    std::cerr << fmt::format("Under {}:\n", cell.toolchain.name);
    audits.push_back(audit_under(cell.toolchain, machine, command, seconds));
    if (stop_signal() != 0) break;
  }
  return audits;
}

std::string toolchain_audits_text(const std::vector<ToolchainAudit>& audits) {
  Sheet sheet{{"toolchain", "status", "seconds", "cores busy", "mask", "libraries"}};
  std::string details;
  for (const auto& [toolchain, status, seconds, report, last_words] : audits) {
    std::vector<std::string> libraries;
    for (const std::string& path : report.software.list("libraries"))
      libraries.push_back(fs::path(path).filename());
    sheet.push_back({toolchain.name, std::to_string(status), format_figure(seconds),
                     format_figure(report.cores_busy),
                     format_cpus({report.allowed.begin(), report.allowed.end()}),
                     join(libraries, " ")});
    if (status != 0) details += fmt::format("{}: {}\n", toolchain.name, last_words);
    for (const Finding& finding : report.findings) {
      details += fmt::format("{}: {}: {}\n  fix: {}\n", toolchain.name, finding.code,
                             finding.evidence, finding.fix);
    }
  }
  return fmt::format("{}\n{}Verdict: {}\n", to_text(sheet), details, verdict(audits));
}

Json toolchain_audits_json(const std::vector<ToolchainAudit>& audits) {
  // The top level is the toolchain that did worst, so that readers of a single audit need no
  // change.
  Json json = encode<AuditSummary>(std::ranges::min(audits, {}, [](const auto& audit) {
                                     return audit.report.cores_busy;
                                   }).report);
  json["verdict"] = verdict(audits);
  for (const ToolchainAudit& audit : audits) {
    Json own{{"toolchain", audit.toolchain.name},
             {"status", audit.status},
             {"time_seconds", audit.wall_seconds}};
    own.update(audit::report_to_json(audit.report));
    json["toolchains"].push_back(own);
  }
  return json;
}

}  // namespace cnnbench
