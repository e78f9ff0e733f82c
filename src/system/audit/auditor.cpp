#include "system/audit/auditor.hpp"

#include <bit>

#include "base/text.hpp"
#include "system/audit/findings.hpp"
#include "system/provenance.hpp"

namespace cnnbench::audit {
namespace {

std::set<std::string> launchers_in(const std::map<std::string, std::string>& environment) {
  std::set<std::string> launchers;
  for (const auto& [name, launcher] :
       {std::pair{"OMPI_COMM_WORLD_SIZE", "mpirun"}, {"SLURM_STEP_ID", "srun"}}) {
    if (environment.contains(name)) launchers.insert(launcher);
  }
  return launchers;
}

}  // namespace

Auditor::Auditor(Target target, double now)
    : target_(std::move(target)),
      cpus_(target_.root),
      tree_(target_.roots, target_.root / "proc"),
      threads_(target_.root / "proc"),
      start_(now),
      last_(now) {
  sums_.granted = !target_.granted.empty() ? target_.granted
                  : target_.roots.empty()  ? cpus_.online
                                           : read_cpuset(target_.root, target_.roots[0], cpus_);
  sums_.command = target_.command;
  if (target_.roots.size() == 1 && !target_.new_roots)
    root_task_ = read_environment(target_.roots[0], target_.root).value_or(Environment{});
  first_thermal_ = count_thermal_events(target_.root, sums_.granted);
  first_times_ = read_cpu_times(target_.root);
  sample(now);
}

double Auditor::seconds_until_due() const {
  const bool often = (samples_ < 8 || gains_roots_) && threads_.size() < 200;
  return last_ + (often ? 0.25 : 0.95) - monotonic_seconds();
}

void Auditor::sample_if_due() {
  if (seconds_until_due() <= 0) sample();
}

void Auditor::add_new_roots() {
  std::vector<pid_t> roots = target_.new_roots();
  if (roots.empty()) return;
  gains_roots_ = true;
  if (samples_ == 0) roots.insert(roots.end(), target_.roots.begin(), target_.roots.end());
  for (const auto& entry : previous_) roots.push_back(entry.first);
  tree_ = ProcessTree(roots, target_.root / "proc");
}

// A process that ends between two samples passes its time to its parent, so even those that were
// never seen count. Only one whose parent is outside the tree takes its time away with it.
double Auditor::count_cpu_seconds(const std::vector<ProcessStat>& processes) {
  const auto own = [&](const ProcessStat& p) {
    return (p.id == target_.ignored ? 0 : p.cpu_seconds) + p.reaped_seconds;
  };
  std::map<pid_t, ProcessStat> present;
  double total = 0;
  for (const ProcessStat& process : processes) total += own(present[process.id] = process);
  for (const auto& [id, process] : previous_) {
    pid_t heir = id;
    for (int level = 0; level < 100 && previous_.contains(heir) && !present.contains(heir); ++level)
      heir = previous_.at(heir).parent;
    if (!present.contains(heir)) departed_seconds_ += own(process);
  }
  previous_ = std::move(present);
  return total + departed_seconds_;
}

bool Auditor::sample(double now) {
  if (target_.new_roots) add_new_roots();
  const std::vector<ProcessStat> processes = tree_.read();
  if (processes.empty() && !target_.new_roots) return false;
  std::vector<pid_t> running;
  for (const ProcessStat& process : processes) {
    if (process.id != target_.ignored && process.state != 'Z') running.push_back(process.id);
  }
  const double cpu_seconds = count_cpu_seconds(processes);
  const ThreadTable::Change change = threads_.sample(running);
  if (samples_++ == 0) first_cpu_seconds_ = cpu_seconds;
  sums_.cores_busy = std::max(sums_.cores_busy, cpu_seconds - first_cpu_seconds_);
  if (now > last_) add_moment(change, now - last_);
  last_ = now;
  last_times_ = read_cpu_times(target_.root);
  if (running.empty()) return false;
  for (const auto& [id, seconds] : change.seconds_by_process) seconds_by_process_[id] += seconds;
  const pid_t busiest =
      std::ranges::max(running, {}, [&](pid_t id) { return value_or(seconds_by_process_, id, 0); });
  // Maps are dear to read, and seldom change once a job is under way.
  const bool took_over =
      busiest != inspected_ && seconds_by_process_[busiest] >= seconds_by_process_[inspected_];
  if (took_over || (busiest == inspected_ && std::has_single_bit(static_cast<unsigned>(samples_))))
    inspect(busiest, running);
  // A framework takes seconds to load its libraries.
  if (constexpr int kStartingSamples = 32; samples_ < kStartingSamples) note_mapped(busiest);
  sample_system(busiest);
  return true;
}

void Auditor::add_moment(const ThreadTable::Change& change, double seconds) {
  constexpr std::size_t kMostMoments = 4096;
  sums_.cores_queued += change.wait_seconds;
  sums_.disk_share += change.on_disk ? seconds : 0;
  Moment moment{last_ + seconds - start_};
  for (const auto& [cpu, used] : change.seconds_by_cpu) {
    moment.load[cpu] = static_cast<float>(std::min(1.0, used / seconds));
    sums_.load_by_cpu[cpu] += std::min(used, seconds);
  }
  if (sums_.timeline.size() == kMostMoments) {
    std::erase_if(sums_.timeline, [odd = false](const Moment&) mutable { return odd = !odd; });
  }
  sums_.timeline.push_back(std::move(moment));
}

void Auditor::inspect(pid_t busiest, const std::vector<pid_t>& processes) {
  inspected_ = busiest;
  const auto environment = read_environment(busiest, target_.root);
  // One that has just ended shows nothing, and what was read before still stands.
  if (!environment && sums_.software.empty())
    sums_.notes = {
        "the job's variables, libraries and memory cannot be read; its owner can read them"};
  if (!environment || (mapped_files(busiest, target_.root).empty() && !sums_.software.empty()))
    return;
  sums_.notes.clear();
  sums_.software = describe_process(busiest, target_.root);
  sums_.launchers.merge(launchers_in(*environment));
  sums_.starting_mask = starting_mask(busiest);
  note_mapped(busiest);
  if (environment->contains("SLURM_JOB_CPUS_PER_NODE")) slurm_job_ = *environment;

  std::map<int, double> memory;
  for (const pid_t process : processes) {
    if (process != busiest && seconds_by_process_[process] < 0.1 * (last_ - start_)) continue;
    for (const auto& [node, bytes] : read_memory_by_node(target_.root, process))
      memory[node] += bytes;
    gpus_.merge(open_gpus(target_.root, process));
  }
  if (!memory.empty()) sums_.memory_by_node = memory;
}

void Auditor::note_mapped(pid_t process) {
  const std::set<std::string> files = mapped_files(process, target_.root);
  if (!files.empty()) sums_.mapped.clear();
  for (const std::string& path : files) sums_.mapped.insert(fs::path(path).filename());
}

std::vector<int> Auditor::starting_mask(pid_t process) const {
  for (int level = 0; level < 100; ++level) {
    const pid_t parent = previous_.at(process).parent;
    const auto environment =
        previous_.contains(parent) ? read_environment(parent, target_.root) : std::nullopt;
    if (!environment || launchers_in(*environment) != sums_.launchers) break;
    process = parent;
  }
  return read_mask(target_.root / "proc" / std::to_string(process));
}

void Auditor::sample_system(pid_t member) {
  if (const Throttling now = read_throttling(target_.root, member); now.quota) {
    sums_.quota = now.quota;
    sums_.throttled_periods =
        now.throttled_periods -
        first_throttled_.try_emplace(*now.quota, now.throttled_periods).first->second;
  }
  if (gpus_.empty()) return;
  if (!nvml_) nvml_.emplace();
  if (const auto use = nvml_->utilisation(gpus_)) gpu_samples_.push_back(*use);
}

void Auditor::find_allowed(Report& report) const {
  double most = 0;
  for (const auto& entry : seconds_by_process_) most = std::max(most, entry.second);
  std::set<pid_t> busy;
  for (const auto& [id, seconds] : seconds_by_process_) {
    if (seconds >= 0.25 * most && seconds > 0.1 * report.seconds) busy.insert(id);
  }
  report.busy_processes = static_cast<int>(busy.size());
  for (const ThreadUse& thread : report.threads) {
    if (busy.empty() || busy.contains(thread.process))
      report.allowed.insert(thread.mask.begin(), thread.mask.end());
  }
  if (report.allowed.empty()) report.allowed.insert(report.granted.begin(), report.granted.end());
  report.cores_allowed = cpus_.count_cores(report.allowed);
  report.cores_granted = cpus_.count_cores(report.granted);
  if (target_.granted.empty() && (target_.grant || !slurm_job_.empty()))
    keep_to_slurms_grant(report);
}

void Auditor::keep_to_slurms_grant(Report& report) const {
  const auto on_this_node = [](const Environment& environment, const char* list) {
    const auto node = parse_integer(value_or(environment, "SLURM_NODEID", "")).value_or(0);
    return count_on_node(value_or(environment, list, ""), static_cast<int>(node));
  };
  const int threads =
      std::max<int>(1, std::ssize(report.granted) / std::max(1, report.cores_granted));
  const std::optional<Grant>& grant = target_.grant;
  const auto asked = parse_integer(value_or(slurm_job_, "SLURM_THREADS_PER_CORE", ""));
  report.slurm_cpus_per_core = !grant      ? slurm_cpus_per_core(slurm_job_).value_or(threads)
                               : asked > 0 ? std::min<int>(*asked, grant->cpus_per_core)
                                           : grant->cpus_per_core;
  if (grant && grant->cores > 0) {
    report.cores_granted = std::min(report.cores_granted, grant->cores);
  } else if (const auto cpus = on_this_node(slurm_job_, "SLURM_JOB_CPUS_PER_NODE"); cpus > 0) {
    report.cores_granted =
        std::min(report.cores_granted, divide_up(*cpus, report.slurm_cpus_per_core));
  }
  // One task of several answers only for its share.
  const int tasks = on_this_node(root_task_, "SLURM_STEP_TASKS_PER_NODE").value_or(1);
  report.cores_granted = std::max(1, report.cores_granted / std::max(1, tasks));
}

Report Auditor::report() const {
  Report report = sums_;
  report.seconds = last_ - start_;
  const double per_second = report.seconds > 0 ? 1 / report.seconds : 0;
  for (double* total : {&report.cores_busy, &report.cores_queued, &report.disk_share})
    *total *= per_second;
  for (auto& entry : report.load_by_cpu) entry.second *= per_second;
  report.threads = threads_.threads();
  find_allowed(report);
  for (const int cpu : report.allowed) {
    if (!first_times_.contains(cpu) || !last_times_.contains(cpu)) continue;
    report.cores_foreign += (last_times_.at(cpu).busy - first_times_.at(cpu).busy) * per_second;
    report.cores_stolen += (last_times_.at(cpu).stolen - first_times_.at(cpu).stolen) * per_second;
  }
  report.cores_foreign = std::max(0.0, report.cores_foreign - report.cores_busy);
  report.thermal_events = count_thermal_events(target_.root, report.granted) - first_thermal_;
  report.clock_fault =
      find_clock_fault(target_.root, {report.allowed.begin(), report.allowed.end()});
  if (!gpu_samples_.empty()) report.gpu_utilisation = mean(gpu_samples_);
  if (gains_roots_)
    report.notes.emplace_back(
        "steps began during the audit, and the last moment of a step that ended is not counted");
  diagnose(report, cpus_);
  return report;
}

}  // namespace cnnbench::audit
