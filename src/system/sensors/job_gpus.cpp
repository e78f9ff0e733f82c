#include "system/sensors/job_gpus.hpp"

#include "base/process.hpp"
#include "system/audit/job_processes.hpp"

namespace cnnbench {

JobGpus::JobGpus(const audit::Share& share) {
  if (share.gpus.empty()) return;
  const Vendor vendor = vendor_of_drivers(system_root()).value_or(Vendor::kNvidia);
  GpuSensors& sensors = sensors_.emplace(vendor);
  // A cgroup that hides some GPUs numbers the rest anew. In the job, its variable allows for that.
  // Outside it, Slurm's numbers hold only if no GPU is hidden.
  std::vector<std::string> names;
  if (environment_variable(audit::kAuditStepVariable) ||
      environment_variable("SLURM_JOB_ID") == share.job)
    names = visible_gpu_names(vendor).value_or(names);
  if (names.size() != share.gpus.size()) {
    const bool sees_all = !sensors.identify(std::to_string(share.gpus_of_node - 1)).empty();
    names = each(share.gpus, [&](int index) { return sees_all ? std::to_string(index) : ""; });
  }
  for (std::size_t i = 0; i < names.size(); ++i)
    gpus_.push_back({{share.gpus[i], names[i].empty() ? "" : sensors.identify(names[i])}});
}

void JobGpus::sample() {
  for (Watched& gpu : gpus_) {
    if (gpu.about.id.empty()) continue;
    if (const auto use = sensors_->read(gpu.about.id).utilisation) gpu.utilisations.push_back(*use);
    raise_to(gpu.held, sensors_->is_held(gpu.about.id));
  }
}

std::vector<audit::GpuReport> JobGpus::report() const {
  return each(gpus_, [](const Watched& gpu) {
    using enum audit::GpuState;
    audit::GpuReport report = gpu.about;
    if (gpu.utilisations.empty()) return report;
    const double use = mean(gpu.utilisations);
    report.utilisation = use;
    report.state = use > 0.6 ? kBusy : use >= 0.01 ? kStarved : gpu.held == false ? kUnused : kIdle;
    return report;
  });
}

}  // namespace cnnbench
