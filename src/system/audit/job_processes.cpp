#include "system/audit/job_processes.hpp"

#include <unistd.h>

#include "system/limits.hpp"
#include "system/provenance.hpp"
#include "system/slurm_grant.hpp"

namespace cnnbench::audit {
namespace {

constexpr std::string_view kStepDaemon = "slurmstepd";

fs::path process_file(pid_t pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

struct Task {
  std::int64_t job = 0;
  pid_t pid = 0;
};

/// The task of Slurm's that a process is or descends from. Its parent has a title such as
/// `slurmstepd: [123.0]`, which anybody may read.
std::optional<Task> task_above(ProcessStat process) {
  for (int level = 0; level < 100; ++level) {
    const auto parent = read_stat(process.parent);
    if (!parent) break;
    if (parent->name == kStepDaemon) {
      const std::string title = system_text(process_file(parent->id, "cmdline"));
      // A title can be cut short, even within the number.
      const auto parts = split(split(title, '[').back(), '.');
      const auto job = parts.size() > 1 ? parse_integer(parts[0]) : std::nullopt;
      return job ? std::optional(Task{*job, process.id}) : std::nullopt;
    }
    process = *parent;
  }
  return {};
}

}  // namespace

std::optional<int> user_of_process(pid_t pid) {
  const auto uid = field_in(process_file(pid, "status"), "Uid:");
  return uid ? std::optional(static_cast<int>(static_cast<uid_t>(*uid))) : std::nullopt;
}

std::optional<bool> JobProcesses::belongs(const ProcessStat& process) const {
  if (share_.uid && user_of_process(process.id) != *share_.uid) return false;
  const auto task = task_above(process);
  // Within exec, and once it has ended, a process shows neither arguments nor variables.
  if (task && system_text(process_file(task->pid, "cmdline")).empty()) return {};
  Environment variables = read_environment(task ? task->pid : process.id).value_or(Environment{});
  if (variables.contains(kAuditStepVariable)) return false;
  if (variables["SLURM_ARRAY_JOB_ID"] + "_" + variables["SLURM_ARRAY_TASK_ID"] == share_.job)
    return true;
  if (task) {
    // One host can run the daemons of several nodes.
    const std::string node = value_or(variables, "SLURMD_NODENAME", share_.node);
    return std::to_string(task->job) == share_.job && (!share_.uid || node == share_.node);
  }
  // It has left its parent, or came by ssh, or the daemon is hidden from us.
  const std::string groups = system_text(process_file(process.id, "cgroup"));
  return groups.find("/job_" + share_.job + "/") != std::string::npos ||
         variables["SLURM_JOB_ID"] == share_.job;
}

std::vector<pid_t> JobProcesses::new_roots() {
  const std::vector<pid_t> present = list_ids("/proc");
  for (std::set<pid_t>* known : {&members_, &strangers_})
    std::erase_if(*known, [&](pid_t pid) { return !std::ranges::binary_search(present, pid); });
  std::vector<pid_t> roots;
  for (const pid_t pid : present) {
    if (members_.contains(pid) || strangers_.contains(pid) || pid == ::getpid()) continue;
    const auto process = read_stat(pid);
    // A task bears the daemon's name until it has started its program.
    if (!process || process->name == kStepDaemon) continue;
    const bool is_child = members_.contains(process->parent);
    const std::optional<bool> is_member = is_child ? true : belongs(*process);
    if (!is_member) continue;
    (*is_member ? members_ : strangers_).insert(pid);
    if (*is_member && !is_child) roots.push_back(pid);
  }
  return roots;
}

}  // namespace cnnbench::audit
