#include "system/health/health.hpp"

#include <future>
#include <thread>

#include "base/process.hpp"
#include "base/units.hpp"

namespace cnnbench {

HealthReport check_health(const fs::path& root, double seconds) {
  using namespace health;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  std::vector<std::pair<const char*, std::future<Checks>>> groups;
  for (const auto& [name, check] : {std::pair{"gpu", &check_gpus},
                                    {"gpu_xid", &check_xids},
                                    {"pcie", &check_pcie},
                                    {"infiniband", &check_infiniband},
                                    {"memory", &check_memory},
                                    {"cpu", &check_cpus}}) {
    std::packaged_task<Checks(fs::path)> task(check);
    groups.emplace_back(name, task.get_future());
    std::thread(std::move(task), root).detach();
  }
  HealthReport report{host_name(), utc_text()};
  for (auto& [name, group] : groups) {
    try {
      if (group.wait_until(deadline) != std::future_status::ready)
        throw Error("its driver did not answer in {} seconds", seconds);
      std::ranges::move(group.get(), std::back_inserter(report.checks));
    } catch (const std::exception& error) {
      report.checks.push_back({name, "the node", Health::kUnknown, error.what()});
    }
  }
  report.status = std::ranges::max(report.checks, {}, &HealthCheck::status).status;
  return report;
}

}  // namespace cnnbench
